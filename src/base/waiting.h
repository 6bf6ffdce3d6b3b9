// Code that waits for a network lies far below the verb or worker that must stay responsive meanwhile.
#pragma once

#include <chrono>
#include <functional>

#include "skimdex/run_options.h"

namespace skimdex {

/// While this lasts, keep_waiting() on its thread calls the function, which may throw to end the wait.
class WhileWaiting {
 public:
  explicit WhileWaiting(std::function<void()> call);
  /// Ends waits when the verb is cancelled. `run` must outlive this object.
  explicit WhileWaiting(const RunOptions& run);
  WhileWaiting(const WhileWaiting&) = delete;
  WhileWaiting& operator=(const WhileWaiting&) = delete;
  ~WhileWaiting();

 private:
  friend void keep_waiting();

  std::function<void()> call_;
  const WhileWaiting* outer_;
};

/// A wait calls this at least once a second.
void keep_waiting();

void pause_for(std::chrono::milliseconds time);
/// Up to half as long again, so that clients that failed together do not come back together.
void pause_for_at_least(std::chrono::milliseconds time);

}  // namespace skimdex
