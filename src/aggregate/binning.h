#pragma once

#include <cmath>

#include "base/serial.h"
#include "skimdex/tally.h"

namespace skimdex::aggregate {

class Binning {
 public:
  /// Makes an empty binning, which is only for decoding into.
  Binning() = default;
  /// Takes the edges that the options give. Throws if they are wrong.
  explicit Binning(const HistogramOptions& options);
  /// Chooses round edges that take in both values. With `bins` of 0, it chooses their number too.
  static Binning around(double least, double greatest, bool are_integers, std::uint64_t bins);
  /// Throws if a histogram cannot have this many bins.
  static void require_bin_count(std::uint64_t bins);
  /// Throws if a binning that was decoded is not valid.
  void check() const;

  [[nodiscard]] const std::vector<double>& edges() const { return edges_; }
  [[nodiscard]] bool is_even() const { return bins_in_unit_ > 0; }

  /// Returns the number of edges at or below `value`, so 0 is the underflow bin. `value` must not be NaN.
  [[nodiscard]] std::size_t bin_of(double value) const {
    if (value < edges_.front()) return 0;
    if (value >= edges_.back()) return edges_.size();
    const std::size_t guess =
        std::min(static_cast<std::size_t>((value - edges_[0]) * bins_in_unit_), edges_.size() - 2);
    return edges_[guess] <= value && value < edges_[guess + 1] ? guess + 1 : search(value);
  }
  /// Writes bin_of() of each value to `bins`, and for a NaN one more than the overflow's.
  void bins_of(std::span<const double> values, std::uint32_t* bins) const;

 private:
  [[nodiscard]] std::size_t search(double value) const;

  std::vector<double> edges_;
  /// The inverse of the width of a bin, or 0 where the widths differ.
  double bins_in_unit_ = 0;
  /// How far place_among_bins() of an edge is from its index, at most.
  double slack_ = 1;

 public:
  SKIMDEX_FIELDS(edges_, bins_in_unit_, slack_)
};

}  // namespace skimdex::aggregate
