// Weights for robust fits. An L1 fit (least absolute deviations) comes first, by iteratively reweighted least squares.
// Plain least squares then fits the values that lie near it.
#pragma once

#include <Eigen/Core>
#include <algorithm>

namespace skimdex::seismic {

inline constexpr int kL1Iterations = 30;
/// Rejecting outliers needs this many more values than unknowns.
inline constexpr Eigen::Index kMinSpare = 4;

/// Returns the weights with which one step of weighted least squares moves towards the L1 fit.
inline Eigen::VectorXd l1_weights(const Eigen::VectorXd& residuals) {
  const double floor = std::max(1e-3 * residuals.cwiseAbs().mean(), 1e-12);
  return floor * residuals.cwiseAbs().cwiseMax(floor).cwiseInverse();
}

/// Returns 1 for each inlier and 0 for each outlier. An L1 fit matches as many values exactly as it has unknowns, so
/// those values are left out of the estimate of the noise.
inline Eigen::VectorXd inlier_weights(const Eigen::VectorXd& residuals, Eigen::Index unknowns) {
  constexpr double kMediansToOutlier = 8;
  const Eigen::Index dof = residuals.size() - unknowns;
  if (dof < kMinSpare) return Eigen::VectorXd::Ones(residuals.size());
  Eigen::VectorXd sizes = residuals.cwiseAbs();
  std::sort(sizes.begin(), sizes.end());
  return (residuals.array().abs() <= kMediansToOutlier * sizes[unknowns + dof / 2] + 1e-9).cast<double>();
}

}  // namespace skimdex::seismic
