// Least squares that a few wild values cannot lead astray: least magnitudes first, and then plain least squares of the
// values that lie near that fit.
#pragma once

#include <Eigen/Core>
#include <algorithm>

namespace skimdex::seismic {

inline constexpr int kMagnitudeRounds = 30;
/// With fewer values beyond the unknowns, no outlier can be told.
inline constexpr Eigen::Index kLeastSpare = 4;

/// Weighted least squares with these take a step towards least magnitudes.
inline Eigen::VectorXd magnitude_weights(const Eigen::VectorXd& residuals) {
  const double floor = std::max(1e-3 * residuals.cwiseAbs().mean(), 1e-12);
  return floor * residuals.cwiseAbs().cwiseMax(floor).cwiseInverse();
}

/// 1 or 0. A fit of least magnitudes meets as many values exactly as it has unknowns, so those tell nothing of the
/// noise.
inline Eigen::VectorXd inlier_weights(const Eigen::VectorXd& residuals, Eigen::Index unknowns) {
  constexpr double kMediansToOutlier = 8;
  const Eigen::Index spare = residuals.size() - unknowns;
  if (spare < kLeastSpare) return Eigen::VectorXd::Ones(residuals.size());
  Eigen::VectorXd sizes = residuals.cwiseAbs();
  std::sort(sizes.begin(), sizes.end());
  return (residuals.array().abs() <= kMediansToOutlier * sizes[unknowns + spare / 2] + 1e-9).cast<double>();
}

}  // namespace skimdex::seismic
