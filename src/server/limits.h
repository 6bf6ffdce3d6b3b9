// Limits on a server's concurrent work, memory and disk. Both classes are thread-safe, and throw a Refusal.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>

namespace skimdex::server {

/// Runs a limited number of jobs at once, each in a slot, and queues the others.
///
/// Long jobs cannot starve short ones. When all slots are taken, the job that was admitted last is "on trial": once it
/// has run for `trial`, a waiting job may preempt it. It is then cancelled and queued again, so that it holds no
/// memory, lock or worker while it waits. A job that has been preempted waits longer before it preempts another.
/// The other slots are given in order of arrival, and their jobs run to the end. A gate with one slot has no trials.
class Gate {
 public:
  using Clock = std::chrono::steady_clock;

  Gate(std::size_t slots, std::size_t max_waiting, Clock::duration trial)
      : slots_(slots), max_waiting_(max_waiting), trial_(trial) {}

  /// One request's work, through all its attempts and gates.
  class Job {
   public:
    /// Turns true when the work should stop, whether for good or because it was preempted.
    std::atomic<bool> is_cancelled = false;

    /// Makes sure that the work is never preempted, so that its answer may start to go out. Returns false, and changes
    /// nothing, while it waits or is on trial.
    bool try_to_commit();
    [[nodiscard]] bool was_preempted() const { return state_ == State::kPreempted; }
    /// Prepares a preempted job for its next attempt.
    void reset();

   private:
    friend class Gate;
    enum class State : std::uint8_t { kRepeatable, kCommitted, kPreempted };

    std::atomic<State> state_ = State::kRepeatable;
    std::atomic<bool> has_safe_slot_ = false;
    /// The longest time that the job has run before being preempted.
    Clock::duration time_lost_{};
  };

  class Pass {
   public:
    /// Waits for a slot. Throws if the job is cancelled. A named `user` may hold at most half of the slots and queue.
    Pass(Gate& gate, std::string user, Job& job);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

   private:
    friend class Gate;

    /// The caller holds the gate's mutex.
    void leave();

    Gate& gate_;
    std::string user_;
    Job& job_;
    std::optional<Clock::time_point> admitted_at_;
    std::condition_variable admitted_;
  };

  struct Load {
    std::size_t running = 0;
    std::size_t waiting = 0;
    /// The total since the server started.
    std::uint64_t preemptions = 0;
  };
  Load load();

 private:
  // The caller of these functions holds the mutex.

  /// Returns the pass whose job may be preempted, or null unless all slots are taken.
  [[nodiscard]] Pass* on_trial() const;
  void preempt_for(const Job& waiting);
  /// Moves the work that is likeliest to be short to the head of the queue.
  void favour_short_work(bool prefers_latest);
  void admit();

  std::size_t slots_;
  std::size_t max_waiting_;
  Clock::duration trial_;
  std::mutex mutex_;
  /// The passes that hold a slot, in the order of admission.
  std::list<Pass*> running_;
  std::list<Pass*> waiting_;
  std::uint64_t preemptions_ = 0;
  std::map<std::string, std::size_t> passes_of_user_;
};

/// A budget of bytes, of memory or of disk, that all requests share.
class Quota {
 public:
  /// `what` names the limit in errors. `make_room` frees some bytes, or returns false if it cannot.
  Quota(std::uint64_t limit_bytes, std::string what, std::function<bool()> make_room = {})
      : limit_bytes_(limit_bytes), what_(std::move(what)), make_room_(std::move(make_room)) {}

  class Share {
   public:
    explicit Share(Quota& quota) : quota_(quota) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { quota_.used_bytes_ -= bytes_; }

    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
    void resize(std::uint64_t bytes);

   private:
    Quota& quota_;
    std::uint64_t bytes_ = 0;
  };

  [[nodiscard]] std::uint64_t used_bytes() const { return used_bytes_; }

 private:
  std::uint64_t limit_bytes_;
  std::string what_;
  std::function<bool()> make_room_;
  std::atomic<std::uint64_t> used_bytes_ = 0;
};

}  // namespace skimdex::server
