#pragma once

#include <cmath>

#include "skimdex/tally.h"

namespace skimdex {

/// The least of 1, 2 and 5 times a power of ten that is not below `least`.
double round_step(double least);

class Binning {
 public:
  /// From the edges that the options give. Throws if they are wrong.
  explicit Binning(const HistogramOptions& options);
  /// Round edges that take in both values. `bins` may be 0.
  static Binning around(double least, double greatest, bool are_integers, std::uint64_t bins);
  /// Throws if there would be too many.
  static void require_few(std::uint64_t bins);

  [[nodiscard]] const std::vector<double>& edges() const { return edges_; }
  [[nodiscard]] bool is_even() const { return bins_in_unit_ > 0; }

  /// The number of edges that are not above `value`, which is not NaN: 0 is the underflow.
  [[nodiscard]] std::size_t bin_of(double value) const {
    if (value < edges_.front()) return 0;
    if (value >= edges_.back()) return edges_.size();
    const std::size_t guess =
        std::min(static_cast<std::size_t>((value - edges_[0]) * bins_in_unit_), edges_.size() - 2);
    return edges_[guess] <= value && value < edges_[guess + 1] ? guess + 1 : search(value);
  }

 private:
  [[nodiscard]] std::size_t search(double value) const;

  std::vector<double> edges_;
  /// 0 where the edges are uneven.
  double bins_in_unit_ = 0;
};

}  // namespace skimdex
