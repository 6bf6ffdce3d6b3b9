#pragma once

#include "base/compensated_sum.h"
#include "skimdex/tally.h"

namespace skimdex::aggregate {

/// The entries and weights of one bin or one step.
struct Counter {
  std::uint64_t entries = 0;
  CompensatedSum weight;
  CompensatedSum squared_weight;
  SKIMDEX_FIELDS(entries, weight, squared_weight)

  void add(double entry_weight) {
    ++entries;
    weight.add(entry_weight);
    squared_weight.add(entry_weight * entry_weight);
  }
  void add(const Counter& other) {
    entries += other.entries;
    weight.add(other.weight);
    squared_weight.add(other.squared_weight);
  }
  /// Without weights, only `entries` has been counted.
  [[nodiscard]] Tally tally(bool is_weighted) const {
    const auto count = static_cast<double>(entries);
    return is_weighted ? Tally{entries, weight.value(), squared_weight.value()} : Tally{entries, count, count};
  }
};

/// Adds each of `more` to the counter at its place in `counters`.
inline void add_counters(std::vector<Counter>& counters, const std::vector<Counter>& more) {
  if (more.size() != counters.size()) fail(ErrorCode::kDamaged, "a result has the wrong number of bins");
  for (std::size_t i = 0; i < counters.size(); ++i) counters[i].add(more[i]);
}

}  // namespace skimdex::aggregate
