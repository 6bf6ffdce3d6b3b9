// Where in the plane of two columns a test can hold. It settles most rows from two bytes each.
#pragma once

#include <functional>

#include "tag_index/segment.h"

namespace skimdex {

/// The least and the greatest that a value can be. Unless both are finite it can be anything, NaN too.
struct Bounds {
  double low = NAN;
  double high = NAN;

  [[nodiscard]] bool is_known() const { return std::isfinite(low) && std::isfinite(high); }
};

/// For the operations of compute(). Rounding never reverses an order, so the ends need no margin.
Bounds bounds_of(Op op, Bounds a, Bounds b);

class Band {
 public:
  /// Whether the test holds for all values within these bounds, or for none.
  using Judge = std::function<std::optional<bool>(Bounds first, Bounds second)>;

  /// The columns may be the same. Nothing unless each has a sketch or holds small integers, and most rows are settled.
  static std::optional<Band> find(const StoredColumn& first, const StoredColumn& second, const Judge& judge);

  /// The share of rows that it settles.
  [[nodiscard]] double share() const { return share_; }
  /// Clears the bits of rows that surely fail, and sets in `unsettled` those of the rest that need their values.
  void settle(std::uint32_t block, Mask mask, Mask unsettled);

 private:
  const StoredColumn* first_ = nullptr;
  const StoredColumn* second_ = nullptr;
  std::array<Buffer<std::uint8_t>, 2> scratch_;
  BucketRanges possible_;
  BucketRanges certain_;
  double share_ = 0;
};

}  // namespace skimdex
