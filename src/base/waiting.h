// Lets a command or worker stay responsive while code far below it waits, for example for the network.
#pragma once

#include <chrono>
#include <functional>

#include "skimdex/run_options.h"

namespace skimdex::inline base {

/// Registers a callback for run_wait_callbacks() on this thread, while it is in scope. The callback may throw.
class ScopedWaitCallback {
 public:
  explicit ScopedWaitCallback(std::function<void()> call);
  /// Ends waits by throwing when `run` is cancelled. `run` must outlive this object.
  explicit ScopedWaitCallback(const RunOptions& run);
  ScopedWaitCallback(const ScopedWaitCallback&) = delete;
  ScopedWaitCallback& operator=(const ScopedWaitCallback&) = delete;
  ~ScopedWaitCallback();

 private:
  friend void run_wait_callbacks();

  std::function<void()> call_;
  const ScopedWaitCallback* outer_;
};

/// Calls this thread's callbacks, the innermost first. Code that waits must call this at least once a second.
void run_wait_callbacks();

void pause_for(std::chrono::milliseconds time);
/// Pauses for `time` plus up to 50% at random, so that clients that failed together do not retry together.
void pause_with_jitter(std::chrono::milliseconds time);

}  // namespace skimdex::inline base
