// An expression may cost a nanosecond or a second for each event. So loops check for cancellation after a certain
// amount of work, and not after a certain number of events.
#pragma once

#include <cstddef>

namespace skimdex::expr {

/// Adds `values` to this thread's count of computed values. After every few milliseconds' worth it calls
/// run_wait_callbacks(), which throws if the work has been cancelled.
void note_work(std::size_t values);

}  // namespace skimdex::expr
