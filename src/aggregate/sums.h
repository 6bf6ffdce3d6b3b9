#pragma once

#include <array>

#include "base/compensated_sum.h"
#include "skimdex/tally.h"

namespace skimdex::aggregate {

/// The entries and weights of one bin or one step. Its two sums work as a CompensatedSum does, side by side in a
/// vector.
struct Counter {
  std::uint64_t entries = 0;
  double weight = 0;
  double squared_weight = 0;
  double error_of_weight = 0;
  double error_of_squared_weight = 0;
  SKIMDEX_FIELDS(entries, weight, squared_weight, error_of_weight, error_of_squared_weight)

  void add(double entry_weight) {
    ++entries;
    add_terms({entry_weight, entry_weight * entry_weight});
  }
  void add(const Counter& other) {
    entries += other.entries;
    add_terms({other.weight, other.squared_weight});
    error_of_weight += other.error_of_weight;
    error_of_squared_weight += other.error_of_squared_weight;
  }
  /// Without weights, only `entries` has been counted.
  [[nodiscard]] Tally tally(bool is_weighted) const {
    const auto count = static_cast<double>(entries);
    return is_weighted
               ? Tally{entries, corrected(weight, error_of_weight), corrected(squared_weight, error_of_squared_weight)}
               : Tally{entries, count, count};
  }

 private:
  using Pair [[gnu::vector_size(2 * sizeof(double))]] = double;

  void add_terms(std::array<double, 2> terms) {
    Pair sums{weight, squared_weight};
    Pair errors{error_of_weight, error_of_squared_weight};
    add_compensated(sums, errors, Pair{terms[0], terms[1]});
    weight = sums[0];
    squared_weight = sums[1];
    error_of_weight = errors[0];
    error_of_squared_weight = errors[1];
  }
};

/// Adds each of `more` to the counter at its place in `counters`.
inline void add_counters(std::vector<Counter>& counters, const std::vector<Counter>& more) {
  if (more.size() != counters.size()) fail(ErrorCode::kDamaged, "a result has the wrong number of bins");
  for (std::size_t i = 0; i < counters.size(); ++i) counters[i].add(more[i]);
}

}  // namespace skimdex::aggregate
