#pragma once

#include <cmath>

#include "base/serial.h"

namespace skimdex::inline base {

/// A sum that carries its rounding error along, so the order of terms shows only past some 30 digits.
class CompensatedSum {
 public:
  void add(double term) {
    const double total = high_ + term;
    const double taken = total - high_;
    low_ += (high_ - (total - taken)) + (term - taken);
    high_ = total;
  }
  void add(const CompensatedSum& other) {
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

}  // namespace skimdex::inline base
