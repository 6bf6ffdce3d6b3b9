// A band is the region of the plane of two columns in which a test can hold. It decides most rows from two bytes each.
#pragma once

#include <functional>

#include "tag_index/segment.h"

namespace skimdex::tag_index {

/// The lower and upper bounds of a value. Unless both are finite, the value can be anything, even NaN.
struct Bounds {
  double low = NAN;
  double high = NAN;

  [[nodiscard]] bool is_known() const { return std::isfinite(low) && std::isfinite(high); }
};

/// Does interval arithmetic for the operations of compute(). Rounding is monotonic, so the bounds need no margin.
Bounds bounds_of(expr::Op op, Bounds a, Bounds b);

class Band {
 public:
  /// Returns true if the test holds for all values within the bounds, false if for none, and nothing if unknown.
  using BoundsTest = std::function<std::optional<bool>(Bounds first, Bounds second)>;

  /// Returns nothing unless each column (they may be equal) has a sketch or small integers, and most rows get decided.
  static std::optional<Band> find(const StoredColumn& first, const StoredColumn& second, const BoundsTest& test_bounds);

  /// Returns the estimated fraction of rows that the band decides.
  [[nodiscard]] double settled_fraction() const { return settled_fraction_; }
  /// Clears the bits of rows that surely fail. Sets in `unsettled` the remaining rows whose values must be read.
  void settle(std::uint32_t block, Mask mask, Mask unsettled);

 private:
  const StoredColumn* first_ = nullptr;
  const StoredColumn* second_ = nullptr;
  std::array<Buffer<std::uint8_t>, 2> scratch_;
  BucketRanges possible_;
  BucketRanges certain_;
  double settled_fraction_ = 0;
};

}  // namespace skimdex::tag_index
