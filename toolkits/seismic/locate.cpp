#include "seismic/locate.h"

#include <Eigen/Eigenvalues>

#include "base/report.h"
#include "seismic/robust.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

/// Returns starting points off centre on each axis, since within a plane of sensors no gradient points out of it.
std::vector<Point> starts_for(const Observations& event, const Medium& medium) {
  constexpr std::size_t kNearSensors = 6;
  if (event.place) return {point_of(*event.place)};
  std::vector<Arrival> arrivals = event.arrivals;
  std::ranges::sort(arrivals, {}, &Arrival::time_s);
  Box box;
  Box near;
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    box.extend(medium.sensors[arrivals[i].sensor]);
    if (i < kNearSensors) near = box;
  }
  const Region& region = medium.region;
  const Point& first = medium.sensors[arrivals[0].sensor];
  const double reach = 0.3 * box.sizes().maxCoeff();
  std::vector<Point> starts{first - Point::Constant(reach / 10)};
  // Below a network, the misfit may have a minimum in each of several layers.
  for (const double depth : {0.03, 0.12, 0.3, 0.7}) {
    if (region.ground && !region.z_m) starts.emplace_back(first - near.sizes().maxCoeff() * Point(0.02, -0.03, depth));
  }
  for (int bits = 0; bits < (region.z_m || region.ground ? 4 : 8); ++bits)
    starts.emplace_back(box.center() + reach * Point((bits & 1) * 2 - 1, (bits & 2) - 1, (bits & 4) == 0 ? -1 : 1));
  // A start on the region's edge might never leave it.
  const Point inside = region.clamped(near.center() - Point(0, 0, reach / 10));
  for (Point& start : starts) start = 0.9 * region.clamped(start) + 0.1 * inside;
  return starts;
}

/// Returns the image of `place` in the plane that the event's sensors lie nearest to.
Point mirror_image(const Point& place, const Observations& event, const Medium& medium) {
  Point mean = Point::Zero();
  for (const Arrival& each : event.arrivals) mean += medium.sensors[each.sensor] / std::ssize(event.arrivals);
  Eigen::Matrix3d spread = Eigen::Matrix3d::Zero();
  for (const Arrival& each : event.arrivals)
    spread += (medium.sensors[each.sensor] - mean) * (medium.sensors[each.sensor] - mean).transpose();
  const Point normal = Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>().computeDirect(spread).eigenvectors().col(0);
  return place - 2 * normal.dot(place - mean) * normal;
}

/// Returns the pooled scatter of the events, which a few bad ones cannot raise much, or 0 if they are too few.
double usual_scatter_of(const std::vector<Location>& locations) {
  constexpr std::size_t kMinEvents = 5;
  std::vector<double> scatters;
  for (const Location& each : locations) {
    if (each.has_fit()) scatters.push_back(each.scatter_s);
  }
  if (scatters.size() < kMinEvents) return 0;
  const double most = 3 * median_of(scatters);
  double squares = 0;
  for (const double scatter : scatters) squares += std::pow(std::min(scatter, most), 2);
  return std::sqrt(squares / static_cast<double>(scatters.size()));
}

}  // namespace

Location search(const Observations& event, const Medium& medium, const Location& earlier) {
  const SourceFit fitter(event, medium);
  Location best;
  if (fitter.count() <= fitter.unknowns()) {
    best.reason =
        fmt::format("too few sensors: it has {} arrivals, and takes {}", fitter.count(), fitter.unknowns() + 1);
    return best;
  }
  std::vector<Point> starts = starts_for(event, medium);
  if (earlier.has_fit()) starts.push_back(earlier.place);
  std::vector<Point> ends;
  double least = HUGE_VAL;
  const auto try_from = [&](const Point& start) {
    Location fit = fitter.at(start);
    const double misfit = fitter.fit_l1(fit);
    const auto is_same = [&](const Point& end) { return (end - fit.place).norm() < 1e-4 * fitter.size_m(); };
    if (std::ranges::none_of(ends, is_same)) ends.push_back(fit.place);
    if (misfit >= least && best.has_fit()) return;
    least = misfit;
    best = std::move(fit);
  };
  std::ranges::for_each(starts, try_from);
  try_from(mirror_image(best.place, event, medium));
  fitter.refine(best);
  fitter.try_without_each(best, {best.place, starts.front(), starts.back()});
  best.rivals = std::move(ends);
  return best;
}

Location follow(const Observations& event, const Medium& medium, const Location& earlier) {
  if (!earlier.has_fit()) return earlier;
  const SourceFit fitter(event, medium);
  Location fit = fitter.at(earlier.place);
  fitter.fit_l1(fit);
  fitter.refine(fit);
  if (earlier.dof + static_cast<double>(fitter.unknowns()) < static_cast<double>(fitter.count()))
    fitter.try_without_each(fit, {earlier.place});
  return fit;
}

std::vector<Location> locate_all(const std::vector<Observations>& events, const Medium& medium, const RunOptions& run,
                                 const std::vector<Location>& earlier, bool follows) {
  std::vector<Location> locations = earlier;
  locations.resize(events.size());
  tasks::parallel_for_each(events.size(), run, [&](std::size_t i) {
    throw_if_cancelled(run);
    const bool is_near = follows && locations[i].is_usable();
    locations[i] = is_near ? follow(events[i], medium, locations[i]) : search(events[i], medium, locations[i]);
  });
  const double usual_s = usual_scatter_of(locations);
  tasks::parallel_for_each(events.size(), run, [&](std::size_t i) {
    throw_if_cancelled(run);
    judge(locations[i], events[i], medium, usual_s);
  });
  return locations;
}

std::vector<double> noise_of(const std::vector<Location>& locations, double least_s) {
  std::vector<double> noise;
  for (const Location& each : locations) {
    if (each.is_usable()) noise.push_back(each.scatter_s);
  }
  const double usual = std::max(median_of(noise), least_s);
  noise.clear();
  for (const Location& each : locations) noise.push_back(std::max(usual, each.scatter_s / 2));
  return noise;
}

double residual_of(const TimeDifference& difference, const Point& place, const Medium& medium) {
  const auto time_at = [&](std::size_t sensor) {
    Point gradient;
    return medium.times.time_s(sensor, Phase::kP, place, gradient) + medium.terms.of({sensor});
  };
  return difference.lag_s - time_at(difference.b) + time_at(difference.a);
}

double rms_of(std::span<const Location> locations) {
  double squares = 0;
  double count = 0;
  for (const Location& each : locations) {
    if (!each.is_usable()) continue;
    const Eigen::VectorXd is_used = (each.weights.array() > 0).cast<double>();
    squares += each.cost(is_used);
    count += is_used.sum();
  }
  return std::sqrt(squares / count);
}

}  // namespace skimdex::seismic
