#include "expr/work_meter.h"

#include "base/waiting.h"

namespace skimdex::expr {

void note_work(std::size_t values) {
  constexpr std::size_t kValuesBetweenChecks = 1 << 17;
  // Each call also counts as this many values, for the fixed cost of a step.
  constexpr std::size_t kValuesForStep = 16;
  thread_local std::size_t unchecked_values = 0;
  unchecked_values += values + kValuesForStep;
  if (unchecked_values < kValuesBetweenChecks) return;
  unchecked_values = 0;
  run_wait_callbacks();
}

}  // namespace skimdex::expr
