// Lets a command or worker stay responsive while code far below it waits, for example for the network.
#pragma once

#include <chrono>
#include <functional>

#include "skimdex/run_options.h"

namespace skimdex {

/// Registers a callback for run_wait_callbacks() on this thread, while it is in scope. The callback may throw.
class WhileWaiting {
 public:
  explicit WhileWaiting(std::function<void()> call);
  /// Ends waits by throwing when `run` is cancelled. `run` must outlive this object.
  explicit WhileWaiting(const RunOptions& run);
  WhileWaiting(const WhileWaiting&) = delete;
  WhileWaiting& operator=(const WhileWaiting&) = delete;
  ~WhileWaiting();

 private:
  friend void keep_waiting();

  std::function<void()> call_;
  const WhileWaiting* outer_;
};

/// Calls this thread's callbacks, the innermost first. Code that waits must call this at least once a second.
void keep_waiting();

void pause_for(std::chrono::milliseconds time);
/// Pauses for `time` plus up to 50% at random, so that clients that failed together do not retry together.
void pause_for_at_least(std::chrono::milliseconds time);

}  // namespace skimdex
