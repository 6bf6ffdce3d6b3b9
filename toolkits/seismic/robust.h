// Weights for robust fits. An L1 fit (least absolute deviations) comes first, by iteratively reweighted least squares.
// Plain least squares then fits the values that lie near it.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <vector>

namespace skimdex::seismic {

inline constexpr int kL1Iterations = 30;
/// Rejecting outliers needs this many more values than unknowns.
inline constexpr Eigen::Index kMinSpare = 4;
/// A value further from the L1 fit than so many times the median residual is an outlier.
inline constexpr double kMediansToOutlier = 8;

/// Returns the middle value, or the upper of two, or 0 if there is none.
inline double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Returns the weights with which one step of weighted least squares moves towards the L1 fit.
inline Eigen::VectorXd l1_weights(const Eigen::VectorXd& residuals) {
  const double floor = std::max(1e-3 * residuals.cwiseAbs().mean(), 1e-12);
  return floor * residuals.cwiseAbs().cwiseMax(floor).cwiseInverse();
}

/// Returns the median size of the residuals of an L1 fit, or infinity if too few are spare to tell outliers. Such a fit
/// matches as many values exactly as it has unknowns, so those are left out.
inline double usual_residual(std::vector<double> sizes, Eigen::Index unknowns) {
  const Eigen::Index dof = std::ssize(sizes) - unknowns;
  if (dof < kMinSpare) return HUGE_VAL;
  std::ranges::sort(sizes);
  return sizes[unknowns + dof / 2] + 1e-10;
}

/// Returns 1 for each inlier and 0 for each outlier.
inline Eigen::VectorXd inlier_weights(const Eigen::VectorXd& residuals, Eigen::Index unknowns) {
  const Eigen::VectorXd sizes = residuals.cwiseAbs();
  return (sizes.array() <= kMediansToOutlier * usual_residual({sizes.begin(), sizes.end()}, unknowns)).cast<double>();
}

}  // namespace skimdex::seismic
