#include "seismic/source_fit.h"

#include <Eigen/Cholesky>

#include "seismic/robust.h"

namespace skimdex::seismic {

SourceFit::SourceFit(const Observations& event, const Medium& medium)
    : event_(event), medium_(medium), has_origin_(!event.counts_from_origin), picks_(event.arrivals.size()) {
  if (!event.place) directions_ = medium.region.directions();
  Box box;
  for (Eigen::Index i = 0; const Arrival& arrival : event.arrivals) {
    picks_[i++] = arrival.weight;
    box.extend(medium.sensors[arrival.sensor]);
  }
  if (!box.isEmpty()) size_m_ = box.sizes().norm();
}

Location SourceFit::evaluated(const Point& place, double origin_s) const {
  Location fit;
  fit.place = event_.place ? point_of(*event_.place) : medium_.region.clamped(place);
  fit.origin_s = origin_s;
  fit.residuals_s.resize(picks_.size());
  fit.jacobian.setOnes(picks_.size(), unknowns());
  Point gradient;
  for (Eigen::Index i = 0; const Arrival& arrival : event_.arrivals) {
    const double travel_s = medium_.times.time_s(arrival.sensor, arrival.phase, fit.place, gradient);
    fit.residuals_s[i] = arrival.time_s - origin_s - travel_s - medium_.terms.of(arrival);
    for (Eigen::Index column = has_origin_ ? 1 : 0; const Point& direction : directions_)
      fit.jacobian(i, column++) = gradient.dot(direction);
    ++i;
  }
  return fit;
}

Location SourceFit::at(const Point& place) const {
  Location fit = evaluated(place, 0);
  if (!has_origin_) return fit;
  fit.origin_s = median_of({fit.residuals_s.begin(), fit.residuals_s.end()});
  fit.residuals_s.array() -= fit.origin_s;
  return fit;
}

Point SourceFit::move_of(const Eigen::VectorXd& step) const {
  Point move = Point::Zero();
  for (Eigen::Index column = has_origin_ ? 1 : 0; const Point& direction : directions_)
    move += step[column++] * direction;
  return move;
}

/// Returns the Gauss-Newton step. Where that would leave the region, it goes most of the way to the edge, and the other
/// unknowns are solved again. It never goes all the way, since on level ground no gradient leads back down.
Eigen::VectorXd SourceFit::step_from(const Location& fit, const Eigen::VectorXd& weights, bool holds_z) const {
  const Eigen::Index free = std::ssize(directions_);
  const Eigen::MatrixXd weighted = weights.asDiagonal() * fit.jacobian;
  Eigen::MatrixXd normal = weighted.transpose().lazyProduct(fit.jacobian);
  Eigen::VectorXd pull = weighted.transpose().lazyProduct(fit.residuals_s);
  normal.diagonal().tail(free).array() += 1e-12 * normal.diagonal().tail(free).sum();
  const auto hold = [&](Eigen::Index column, double value) {
    pull -= value * normal.col(column);
    normal.row(column).setZero();
    normal.col(column).setZero();
    normal(column, column) = 1;
    pull[column] = value;
  };
  if (holds_z) hold(unknowns() - 1, 0);
  Eigen::VectorXd step = normal.ldlt().solve(pull);
  for (Eigen::Index i = free - (holds_z ? 2 : 1); i >= 0; --i) {
    const Point wanted = fit.place + move_of(step);
    const Point allowed = medium_.region.clamped(wanted);
    if (!(std::abs((wanted - allowed).dot(directions_[i])) > 1e-9 * size_m_)) continue;
    hold(unknowns() - free + i, 0.8 * (allowed - fit.place).dot(directions_[i]));
    step = normal.ldlt().solve(pull);
  }
  return step * std::min(1.0, 2 * size_m_ / std::max(move_of(step).norm(), 1e-30));
}

/// Takes one step, and shortens it until the misfit falls. Returns false if there is no more to gain.
bool SourceFit::improve(Location& fit, const Eigen::VectorXd& weights, bool holds_z) const {
  constexpr double kLeastGain = 1e-5;
  if (unknowns() == 0) return false;
  const double cost = fit.cost(weights);
  Eigen::VectorXd step = step_from(fit, weights, holds_z);
  if (weights.dot(fit.jacobian.lazyProduct(step).cwiseAbs2()) <= kLeastGain * cost + 1e-28) return false;
  for (int tries = 0; tries < 7 && step.allFinite(); ++tries, step /= 3) {
    Location next = evaluated(fit.place + move_of(step), fit.origin_s + (has_origin_ ? step[0] : 0));
    if (!(next.cost(weights) < cost)) continue;
    fit = std::move(next);
    return fit.cost(weights) < (1 - kLeastGain) * cost;
  }
  // The times have a kink at each interface, along which the source can still slide.
  return !holds_z && !directions_.empty() && !medium_.region.z_m && improve(fit, weights, true);
}

double SourceFit::fit_l1(Location& fit) const {
  const auto magnitudes = [&] { return picks_.dot(fit.residuals_s.cwiseAbs()); };
  for (int round = 0; round < kL1Iterations; ++round) {
    const double before = magnitudes();
    improve(fit, picks_.cwiseAbs2().cwiseProduct(l1_weights(picks_.cwiseProduct(fit.residuals_s))), false);
    if (round >= 2 && magnitudes() > (1 - 1e-3) * before) break;
  }
  return magnitudes();
}

void SourceFit::fit_l2(Location& fit, const Eigen::VectorXd& weights, bool holds_z) const {
  for (int round = 0; round < 20 && improve(fit, weights, holds_z);) ++round;
}

void SourceFit::conclude(Location& fit, const Eigen::VectorXd& weights) const {
  const Eigen::VectorXd is_used = (weights.array() > 0).cast<double>();
  fit.weights = weights;
  fit.dof = is_used.sum() - static_cast<double>(unknowns());
  fit.scatter_s = std::sqrt(fit.cost(is_used.cwiseProduct(picks_.cwiseAbs2())) / std::max(fit.dof, 1.0));
}

void SourceFit::refine(Location& fit) const {
  // This is two standard deviations of Gaussian noise. Beyond it, a residual pulls no harder (Huber's loss).
  constexpr double kMediansToTail = 3;
  std::vector<double> sizes;
  for (Eigen::Index i = 0; i < picks_.size(); ++i) {
    if (picks_[i] > 0) sizes.push_back(picks_[i] * std::abs(fit.residuals_s[i]));
  }
  const double usual = usual_residual(sizes, unknowns());
  const auto weighted = [&] { return Eigen::ArrayXd(picks_.array() * fit.residuals_s.array().abs()); };
  const Eigen::ArrayXd of_inliers = picks_.array().square() * (weighted() <= kMediansToOutlier * usual).cast<double>();
  Eigen::VectorXd weights;
  for (int round = 0; round < 2; ++round) {
    weights = of_inliers / (weighted() / (kMediansToTail * usual)).max(1);
    fit_l2(fit, weights);
  }
  conclude(fit, weights);
}

void SourceFit::try_without_each(Location& best, const std::vector<Point>& starts) const {
  constexpr Eigen::Index kMaxSpare = 10;
  constexpr double kMinGain = 100;
  const Eigen::Index spare = count() - unknowns();
  if (directions_.empty() || spare < kMinSpare || spare > kMaxSpare) return;
  std::optional<Location> least;
  for (const Point& start : starts) {
    const Location first = at(start);
    for (Eigen::Index left_out = 0; left_out < picks_.size(); ++left_out) {
      if (picks_[left_out] == 0) continue;
      Eigen::VectorXd weights = picks_.cwiseAbs2();
      weights[left_out] = 0;
      Location fit = first;
      fit_l2(fit, weights);
      conclude(fit, weights);
      if (!least || fit.scatter_s < least->scatter_s) least = std::move(fit);
    }
  }
  // Dropping an arrival must reduce the sum of squares by far more than noise would explain.
  const auto dof = static_cast<double>(spare);
  const double gain = best.dof < dof ? 1 : std::sqrt((dof - 1 + kMinGain) / dof);
  if (gain * least->scatter_s + 1e-9 < best.scatter_s) best = std::move(*least);
}

}  // namespace skimdex::seismic
