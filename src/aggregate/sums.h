#pragma once

#include <cmath>

#include "base/serial.h"
#include "skimdex/tally.h"

namespace skimdex::aggregate {

/// A compensated sum. It carries its rounding error along, so the order of terms shows only past some 30 digits.
class Sum {
 public:
  void add(double term) {
    const double total = high_ + term;
    const double taken = total - high_;
    low_ += (high_ - (total - taken)) + (term - taken);
    high_ = total;
  }
  void add(const Sum& other) {
    add(other.high_);
    low_ += other.low_;
  }
  [[nodiscard]] double value() const { return std::isfinite(high_) ? high_ + low_ : high_; }

 private:
  double high_ = 0;
  double low_ = 0;

 public:
  SKIMDEX_FIELDS(high_, low_)
};

/// The entries and weights of one bin or one step.
struct Counter {
  std::uint64_t entries = 0;
  Sum weight;
  Sum squared_weight;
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
