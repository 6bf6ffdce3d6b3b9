#pragma once

#include <cmath>

#include "expr/expr.h"

namespace skimdex {

/// A set of numbers, which never holds NaN.
struct Interval {
  Exact low = -HUGE_VALL;
  Exact high = HUGE_VALL;
  bool includes_low = true;
  bool includes_high = true;

  [[nodiscard]] bool starts_by(Exact x) const { return includes_low ? x >= low : x > low; }
  [[nodiscard]] bool lasts_to(Exact x) const { return includes_high ? x <= high : x < high; }

  [[nodiscard]] Interval intersection(const Interval& other) const {
    const Interval& from = starts_by(other.low) ? other : *this;
    const Interval& to = lasts_to(other.high) ? other : *this;
    return {from.low, to.high, from.includes_low, to.includes_high};
  }
};

/// Both ends included.
struct KeyRange {
  std::uint64_t least = 0;
  std::uint64_t greatest = 0;
};

/// The keys within `all` whose value lies in `interval`. `value_of(key)` must not fall as the key rises.
template <typename ValueOf>
std::optional<KeyRange> keys_in(const Interval& interval, KeyRange all, ValueOf value_of) {
  if (all.least > all.greatest || !interval.starts_by(value_of(all.greatest)) ||
      !interval.lasts_to(value_of(all.least))) {
    return std::nullopt;
  }
  KeyRange found = all;
  for (std::uint64_t top = interval.starts_by(value_of(all.least)) ? all.least : all.greatest; found.least < top;) {
    const std::uint64_t middle = found.least + (top - found.least) / 2;
    interval.starts_by(value_of(middle)) ? top = middle : found.least = middle + 1;
  }
  for (std::uint64_t bottom = interval.lasts_to(value_of(all.greatest)) ? all.greatest : all.least;
       bottom < found.greatest;) {
    const std::uint64_t middle = found.greatest - (found.greatest - bottom) / 2;
    interval.lasts_to(value_of(middle)) ? bottom = middle : found.greatest = middle - 1;
  }
  return found.least <= found.greatest ? std::optional(found) : std::nullopt;
}

}  // namespace skimdex
