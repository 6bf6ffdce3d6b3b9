#include "seismic/locate.h"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>

#include "seismic/robust.h"

namespace skimdex::seismic {
namespace {

class SourceFit {
 public:
  SourceFit(const std::vector<Arrival>& arrivals, const TravelTimes& times, Eigen::Index unknowns)
      : arrivals_(arrivals), times_(times), unknowns_(unknowns) {}

  [[nodiscard]] Location from(const Point& start) const {
    Location fit = at(start, 0);
    fit = at(start, fit.residuals_s.mean());
    for (int round = 0; round < kL1Iterations; ++round) improve(fit, l1_weights(fit.residuals_s));
    return fit;
  }

  /// Takes one Gauss-Newton step, and halves it until the misfit does not grow.
  void improve(Location& fit, const Eigen::VectorXd& weights) const {
    Eigen::MatrixXd normal = fit.jacobian.transpose() * weights.asDiagonal() * fit.jacobian;
    normal.diagonal() *= 1 + 1e-9;
    Eigen::Vector4d step = Eigen::Vector4d::Zero();
    step.head(unknowns_) = normal.ldlt().solve(fit.jacobian.transpose() * weights.cwiseProduct(fit.residuals_s));
    for (int halvings = 0; halvings < 20 && step.allFinite(); ++halvings, step /= 2) {
      Location next = at(fit.place + step.tail<3>(), fit.origin_s + step[0]);
      if (weights.dot(next.residuals_s.cwiseAbs2()) > weights.dot(fit.residuals_s.cwiseAbs2())) continue;
      fit = std::move(next);
      return;
    }
  }

  /// With few arrivals, one outlier can bias even an L1 fit. Leaving out each arrival in turn reveals it.
  void try_without_each(Location& best, const std::vector<Point>& starts) const {
    constexpr Eigen::Index kMaxSpare = 20;
    constexpr double kMinGain = 100;
    const Eigen::Index count = std::ssize(arrivals_);
    if (count - unknowns_ < kMinSpare || count - unknowns_ > kMaxSpare) return;
    Location least{.scatter_s = HUGE_VAL};
    for (Eigen::Index left_out = 0; left_out < count; ++left_out) {
      for (const Point& start : starts) {
        Location fit = at(start, 0);
        refine(fit, Eigen::VectorXd::Ones(count) - Eigen::VectorXd::Unit(count, left_out));
        if (fit.scatter_s < least.scatter_s) least = std::move(fit);
      }
    }
    // Dropping an arrival must reduce the sum of squares by far more than noise would explain.
    const auto dof = static_cast<double>(count - unknowns_);
    const double gain = best.weights.minCoeff() == 0 ? 1 : std::sqrt((dof - 1 + kMinGain) / dof);
    if (gain * least.scatter_s + 1e-9 < best.scatter_s) best = std::move(least);
  }

  void refine(Location& fit) const { refine(fit, inlier_weights(fit.residuals_s, unknowns_)); }

  void refine(Location& fit, const Eigen::VectorXd& weights) const {
    for (int round = 0; round < 10; ++round) improve(fit, weights);
    fit.weights = weights;
    fit.scatter_s =
        std::sqrt(weights.dot(fit.residuals_s.cwiseAbs2()) / (weights.sum() - static_cast<double>(unknowns_)));
  }

 private:
  [[nodiscard]] Location at(const Point& place, double origin_s) const {
    Location fit{.place = place, .origin_s = origin_s};
    fit.residuals_s.resize(std::ssize(arrivals_));
    fit.jacobian.setOnes(std::ssize(arrivals_), unknowns_);
    Point gradient;
    for (Eigen::Index i = 0; const Arrival& arrival : arrivals_) {
      fit.residuals_s[i] = arrival.time_s - origin_s - times_.time_s(arrival.sensor, place, gradient);
      fit.jacobian.row(i++).tail(unknowns_ - 1) = gradient.head(unknowns_ - 1);
    }
    return fit;
  }

  const std::vector<Arrival>& arrivals_;
  const TravelTimes& times_;
  Eigen::Index unknowns_;
};

/// Returns starting points off centre on each axis, since within a plane of sensors no gradient points out of it.
std::vector<Point> starts_for(const Eigen::AlignedBox3d& box, const Point& first_sensor,
                              const SourceConstraint& known) {
  if (known.place) return {point_of(*known.place)};
  const double reach = 0.3 * box.sizes().maxCoeff();
  std::vector<Point> starts{first_sensor - Point::Constant(reach / 10)};
  for (int bits = 0; bits < (known.z_m ? 4 : 8); ++bits)
    starts.emplace_back(box.center() + reach * Point((bits & 1) * 2 - 1, (bits & 2) - 1, (bits & 4) == 0 ? -1 : 1));
  for (Point& start : starts) start.z() = known.z_m.value_or(start.z());
  return starts;
}

}  // namespace

Location locate(const std::vector<Arrival>& arrivals, const TravelTimes& times, const SourceConstraint& known) {
  const Eigen::Index unknowns = known.unknowns();
  if (std::ssize(arrivals) <= unknowns)
    return {.reason = fmt::format("too few sensors: pairs join {}, and it takes {}", arrivals.size(), unknowns + 1)};
  Eigen::AlignedBox3d box;
  for (const Arrival& arrival : arrivals) box.extend(times.sensor(arrival.sensor));
  const SourceFit fitter(arrivals, times, unknowns);
  std::vector<Location> fits;
  const std::vector<Point> starts =
      starts_for(box, times.sensor(std::ranges::min(arrivals, {}, &Arrival::time_s).sensor), known);
  fits.reserve(starts.size());
  for (const Point& start : starts) fits.push_back(fitter.from(start));
  Location best = *std::ranges::min_element(fits, {}, [](const Location& fit) { return fit.residuals_s.lpNorm<1>(); });
  fitter.refine(best);
  fitter.try_without_each(best, {best.place, starts[0], starts.back()});

  // The columns are scaled alike, so that the smallest pivot tells whether the geometry fixes every unknown.
  Eigen::VectorXd scales = Eigen::VectorXd::Constant(unknowns, best.jacobian.rightCols(unknowns - 1).norm());
  scales[0] = std::sqrt(static_cast<double>(arrivals.size()));
  const Eigen::MatrixXd scaled = best.weights.asDiagonal() * best.jacobian * scales.cwiseInverse().asDiagonal();
  const Eigen::LDLT<Eigen::MatrixXd> normal(scaled.transpose() * scaled);
  const Eigen::MatrixXd covariance = normal.solve(Eigen::MatrixXd::Identity(unknowns, unknowns));
  best.errors.head(unknowns) = best.scatter_s * covariance.diagonal().cwiseSqrt().cwiseQuotient(scales);
  const double error_m = best.errors.tail<3>().norm();
  if (!(normal.vectorD().minCoeff() > 1e-12 && error_m <= box.sizes().norm()))
    return {.reason = "these sensors and differences do not fix a place"};

  // Sensors in one plane cannot tell a source from its mirror image.
  for (Location& other : fits) {
    const auto is_apart = [&] { return (other.place - best.place).norm() > 5 * error_m + 1e-3 * box.sizes().norm(); };
    if (is_apart()) fitter.refine(other);
    if (!is_apart() || other.weights.sum() < best.weights.sum() || other.scatter_s > 1.2 * best.scatter_s + 1e-9)
      continue;
    other.errors = best.errors;
    if (other.place.z() < best.place.z()) std::swap(best, other);
    best.reason =
        fmt::format("({:.6g}, {:.6g}, {:.6g}) fits as well", other.place.x(), other.place.y(), other.place.z());
    break;
  }
  best.is_found = true;
  return best;
}

double residual_of(const TimeDifference& difference, const Point& place, const TravelTimes& times) {
  Point gradient;
  return difference.lag_s - times.time_s(difference.b, place, gradient) + times.time_s(difference.a, place, gradient);
}

Location validated(Location location, const std::vector<TimeDifference>& differences, const TravelTimes& times) {
  constexpr double kMaxMisfit = 0.1;
  if (!location.is_found) return location;
  std::int64_t unexplained = 0;
  double greatest_lag_s = 0;
  for (const TimeDifference& each : differences) greatest_lag_s = std::max(greatest_lag_s, std::abs(each.lag_s));
  for (const TimeDifference& each : differences) {
    Point gradient;
    const double crossing_s = times.time_s(each.a, times.sensor(each.b), gradient);
    const double limit_s = std::min(kMaxMisfit * crossing_s, greatest_lag_s) + 1e-9;
    unexplained += std::abs(residual_of(each, location.place, times)) > limit_s ? 1 : 0;
  }
  if (2 * unexplained <= std::ssize(differences)) return location;
  return {.reason = "no place explains most of the lags; are they noise, or is the speed not in m/s?"};
}

}  // namespace skimdex::seismic
