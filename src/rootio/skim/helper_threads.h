#pragma once

#include <atomic>
#include <future>
#include <vector>

#include "base/source.h"

namespace skimdex::rootio {

/// Calls `work` with each index below `count`, on the caller's thread and up to `threads` - 1 others. `work` must not
/// touch ROOT's objects.
template <typename Work>
void run_on_threads(std::size_t count, std::size_t threads, const Heartbeat& heartbeat, const Work& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&](bool is_caller) {
    for (std::size_t index = next++; index < count; index = next++) {
      if (is_caller) heartbeat();
      work(index);
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads, count))
    helpers.push_back(std::async(std::launch::async, take_turns, false));
  take_turns(true);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace skimdex::rootio
