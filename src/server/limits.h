// What keeps a server within its means. Both classes are thread-safe, and throw a Refusal.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>

namespace skimdex::server {

/// Lets some work run at once, and more wait its turn.
///
/// Long work cannot keep short work out. When all places are taken, the work that came last is on trial: once it has
/// run for the time of a trial, waiting work may preempt it. It is then cancelled and queues again, so that it holds no
/// memory, lock or worker while it waits. Work that has been preempted waits the longer before it preempts other work.
/// The other places go in order of arrival, and their work runs to its end. A gate with one place has no trials.
class Gate {
 public:
  using Clock = std::chrono::steady_clock;

  Gate(std::size_t places, std::size_t max_waiting, Clock::duration trial)
      : places_(places), max_waiting_(max_waiting), trial_(trial) {}

  /// One request's work, through all its attempts and gates.
  class Job {
   public:
    /// Turns true when the work should stop, whether for good or because it was preempted.
    std::atomic<bool> is_cancelled = false;

    /// Makes sure that the work is never preempted, so that its answer may start to go out. Returns false, and changes
    /// nothing, while it waits or is on trial.
    bool try_to_commit();
    [[nodiscard]] bool was_preempted() const { return state_ == State::kPreempted; }
    /// Before the next attempt of work that was preempted.
    void reset();

   private:
    friend class Gate;
    enum class State : std::uint8_t { kRepeatable, kCommitted, kPreempted };

    std::atomic<State> state_ = State::kRepeatable;
    std::atomic<bool> has_safe_place_ = false;
    /// The longest that it has run before a preemption.
    Clock::duration time_lost_{};
  };

  class Pass {
   public:
    /// Waits for a place, unless the job is cancelled. A `user` with a name may have half of the places and the queue.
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
    /// Since the start.
    std::uint64_t preemptions = 0;
  };
  Load load();

 private:
  // The caller of these holds the mutex.

  /// Null unless all places are taken.
  [[nodiscard]] Pass* on_trial() const;
  void preempt_for(const Job& waiting);
  /// Moves the work that is likeliest to be short to the head of the queue.
  void favour_short_work(bool prefers_latest);
  void admit();

  std::size_t places_;
  std::size_t max_waiting_;
  Clock::duration trial_;
  std::mutex mutex_;
  /// In the order of admission.
  std::list<Pass*> running_;
  std::list<Pass*> waiting_;
  std::uint64_t preemptions_ = 0;
  std::map<std::string, std::size_t> passes_of_user_;
};

/// Bytes that all requests share.
class Quota {
 public:
  /// `what` names the limit. `make_room` frees some bytes, or returns false.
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
