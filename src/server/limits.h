// What keeps a server within its means. Both classes are thread-safe, and throw a Refusal.
#pragma once

#include <condition_variable>
#include <list>
#include <map>

#include "skimdex/run_options.h"

namespace skimdex {

/// Lets some work run at once, and more wait its turn.
class Gate {
 public:
  Gate(std::size_t places, std::size_t most_waiting) : places_(places), most_waiting_(most_waiting) {}

  class Pass {
   public:
    /// Waits for a place. A `user` with a name may have half of the places and the queue.
    Pass(Gate& gate, std::string user, const RunOptions& run);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

   private:
    friend class Gate;

    /// The caller holds the gate's mutex.
    void leave();

    Gate& gate_;
    std::string user_;
    bool is_admitted_ = false;
    std::condition_variable admitted_;
  };

  struct Load {
    std::size_t running = 0;
    std::size_t waiting = 0;
  };
  Load load();

 private:
  void admit();

  std::size_t places_;
  std::size_t most_waiting_;
  std::mutex mutex_;
  std::size_t running_ = 0;
  std::list<Pass*> waiting_;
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

}  // namespace skimdex
