#pragma once

#include <cmath>

#include "base/serial.h"

namespace skimdex::inline base {

/// Adds `term` to `sum`, and what rounding loses to `error`. It works on vectors of doubles too.
template <typename Real>
void add_compensated(Real& sum, Real& error, Real term) {
  const Real total = sum + term;
  const Real taken = total - sum;
  error += (sum - (total - taken)) + (term - taken);
  sum = total;
}

inline double corrected(double sum, double error) { return std::isfinite(sum) ? sum + error : sum; }

/// A sum that carries its rounding error along, so the order of terms shows only past some 30 digits.
class CompensatedSum {
 public:
  void add(double term) { add_compensated(high_, low_, term); }
  void add(const CompensatedSum& other) {
    add(other.high_);
    low_ += other.low_;
  }
  [[nodiscard]] double value() const { return corrected(high_, low_); }

 private:
  double high_ = 0;
  double low_ = 0;

 public:
  SKIMDEX_FIELDS(high_, low_)
};

}  // namespace skimdex::inline base
