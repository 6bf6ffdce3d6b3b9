#pragma once

#include <cmath>

#include "expr/expr.h"

namespace skimdex::tag_index {

/// An interval of numbers, each end of which is open or closed. It never contains NaN.
struct Interval {
  expr::Exact low = -HUGE_VALL;
  expr::Exact high = HUGE_VALL;
  bool includes_low = true;
  bool includes_high = true;

  [[nodiscard]] bool satisfies_low(expr::Exact x) const { return includes_low ? x >= low : x > low; }
  [[nodiscard]] bool satisfies_high(expr::Exact x) const { return includes_high ? x <= high : x < high; }

  [[nodiscard]] Interval intersection(const Interval& other) const {
    const Interval& from = satisfies_low(other.low) ? other : *this;
    const Interval& to = satisfies_high(other.high) ? other : *this;
    return {from.low, to.high, from.includes_low, to.includes_high};
  }
};

/// A range of keys. Both ends are included.
struct KeyRange {
  std::uint64_t least = 0;
  std::uint64_t greatest = 0;
};

/// Returns the keys within `all` whose value lies in `interval`. `value_of(key)` must not fall as the key rises.
template <typename ValueOf>
std::optional<KeyRange> keys_in(const Interval& interval, KeyRange all, ValueOf value_of) {
  if (all.least > all.greatest || !interval.satisfies_low(value_of(all.greatest)) ||
      !interval.satisfies_high(value_of(all.least))) {
    return std::nullopt;
  }
  KeyRange found = all;
  for (std::uint64_t top = interval.satisfies_low(value_of(all.least)) ? all.least : all.greatest; found.least < top;) {
    const std::uint64_t middle = found.least + (top - found.least) / 2;
    interval.satisfies_low(value_of(middle)) ? top = middle : found.least = middle + 1;
  }
  for (std::uint64_t bottom = interval.satisfies_high(value_of(all.greatest)) ? all.greatest : all.least;
       bottom < found.greatest;) {
    const std::uint64_t middle = found.greatest - (found.greatest - bottom) / 2;
    interval.satisfies_high(value_of(middle)) ? bottom = middle : found.greatest = middle - 1;
  }
  return found.least <= found.greatest ? std::optional(found) : std::nullopt;
}

}  // namespace skimdex::tag_index
