#include "seismic/ground.h"

#include "seismic/robust.h"

namespace skimdex::seismic {
namespace {

double map_distance(const Point& a, const Point& b) { return (a - b).head<2>().norm(); }

std::vector<Point> unburied(const std::vector<Point>& sensors) {
  std::vector<Point> tops;
  for (const Point& sensor : sensors) {
    const auto covers = [&](const Point& other) { return other.z() - sensor.z() > map_distance(other, sensor); };
    if (std::ranges::none_of(sensors, covers) && std::ranges::count(tops, sensor) == 0) tops.push_back(sensor);
  }
  return tops;
}

}  // namespace

Ground::Ground(std::vector<Point> points)
    : box_(box_around(points)), axis_(box_.sizes().y() > box_.sizes().x() ? 1 : 0), points_(std::move(points)) {
  std::ranges::sort(points_, {}, [&](const Point& point) { return point[axis_]; });
}

Ground Ground::through(const std::vector<Point>& sensors) { return Ground(unburied(sensors)); }

bool Ground::carries(const std::vector<Point>& sensors) {
  constexpr double kMaxBump = 0.2;
  const Ground ground = through(sensors);
  const std::vector<Point>& tops = ground.points_;
  const Point sizes = box_around(sensors).sizes();
  const auto buried =
      std::ranges::count_if(sensors, [&](const Point& each) { return each.z() < ground.height_at(each); });
  if (tops.size() < 3 || (4 * buried > std::ssize(sensors) && sizes.z() > 0.1 * sizes.head<2>().norm())) return false;
  // On a surface, a sensor's neighbours predict its height to within a small share of their distance.
  std::vector<double> bumps;
  for (const Point& top : tops) {
    double nearest = HUGE_VAL;
    for (const Point& other : tops) nearest = &other == &top ? nearest : std::min(nearest, map_distance(other, top));
    bumps.push_back(std::abs(ground.height_without(top, &top) - top.z()) / nearest);
  }
  return median_of(bumps) <= kMaxBump;
}

Ground Ground::raised_to(const std::vector<Point>& points) const {
  std::vector<Point> added;
  std::ranges::copy_if(points, std::back_inserter(added),
                       [&](const Point& each) { return each.z() > height_at(each); });
  std::vector<Point> all = unburied(added);
  std::ranges::copy_if(points_, std::back_inserter(all), [&](const Point& own) {
    return std::ranges::none_of(added, [&](const Point& each) { return map_distance(each, own) == 0; });
  });
  return Ground(std::move(all));
}

double Ground::height_without(const Point& place, const Point* left_out) const {
  if (is_flat()) return lowest();
  // The last of the nearest points only sets the distance at which the weights reach 0.
  std::array<std::pair<double, const Point*>, 9> nearest;
  nearest.fill({HUGE_VAL, nullptr});
  const auto offer = [&](const Point& point) {
    if (std::abs(point[axis_] - place[axis_]) >= nearest.back().first) return false;
    const double away = map_distance(point, place);
    if (&point == left_out || away >= nearest.back().first) return true;
    nearest.back() = {away, &point};
    for (std::size_t i = nearest.size() - 1; i > 0 && away < nearest[i - 1].first; --i)
      std::swap(nearest[i], nearest[i - 1]);
    return true;
  };
  const auto middle =
      std::ranges::lower_bound(points_, place[axis_], {}, [&](const Point& each) { return each[axis_]; });
  for (auto next = middle; next != points_.end() && offer(*next);) ++next;
  for (auto next = middle; next != points_.begin() && offer(*(next - 1));) --next;
  if (nearest[0].second == nullptr) return lowest();
  if (nearest[0].first < 1e-9) return nearest[0].second->z();

  const auto weight_of = [&](double away) { return std::pow(1 / away - 0.999 / nearest.back().first, 2); };
  Point mean = Point::Zero();
  double weights = 0;
  Box range;
  for (const auto& [away, point] : nearest) {
    if (point == nullptr) break;
    mean += weight_of(away) * (*point - place);
    weights += weight_of(away);
    range.extend(*point);
  }
  mean /= weights;
  Eigen::Matrix3d moments = Eigen::Matrix3d::Zero();
  for (const auto& [away, point] : nearest) {
    if (point != nullptr) moments += weight_of(away) * (*point - place - mean) * (*point - place - mean).transpose();
  }
  // The ridge keeps the surface level across a line of points.
  Eigen::Matrix2d spread = moments.topLeftCorner<2, 2>();
  spread.diagonal().array() += 1e-4 * spread.trace() + 1e-30;
  const Eigen::Vector2d slope = spread.inverse() * moments.topRightCorner<2, 1>();
  return std::clamp(place.z() + mean.z() - slope.dot(mean.head<2>()), range.min().z(), range.max().z());
}

}  // namespace skimdex::seismic
