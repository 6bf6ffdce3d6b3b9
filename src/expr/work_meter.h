// An expression may cost a nanosecond an event or a second, so loops look for a cancellation by the work that they have
// done, and not by the events.
#pragma once

#include <cstddef>

namespace skimdex {

/// Adds the computing of so many values to this thread's count. Every few milliseconds' worth, it calls keep_waiting(),
/// which throws if the work has been cancelled.
void note_work(std::size_t values);

}  // namespace skimdex
