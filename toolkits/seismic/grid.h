#pragma once

#include <Eigen/Geometry>

#include "seismic/sensors.h"

namespace skimdex::seismic {

using Point = Eigen::Vector3d;
using Box = Eigen::AlignedBox3d;

inline Point point_of(const Position& position) { return {position.x, position.y, position.z}; }
inline Position position_at(const Point& point) { return {point.x(), point.y(), point.z()}; }

inline std::vector<Point> points_of(const std::vector<Position>& positions) {
  std::vector<Point> points;
  std::ranges::transform(positions, std::back_inserter(points), point_of);
  return points;
}

inline Box box_around(const std::vector<Point>& points) {
  Box box;
  for (const Point& point : points) box.extend(point);
  return box;
}

/// A regular grid, whose node index runs fastest along x. An axis with one node does not count.
struct Grid {
  Point corner = Point::Zero();
  double spacing_m = 0;
  Eigen::Array3i counts = Eigen::Array3i::Ones();

  [[nodiscard]] int size() const { return counts.prod(); }
  [[nodiscard]] int stride(int axis) const { return axis == 0 ? 1 : axis == 1 ? counts[0] : counts[0] * counts[1]; }
  [[nodiscard]] Eigen::Array3i steps_of(int node) const {
    return {node % counts[0], node / counts[0] % counts[1], node / counts[0] / counts[1]};
  }
  [[nodiscard]] Point point_at(int node) const { return corner + spacing_m * steps_of(node).cast<double>().matrix(); }
  [[nodiscard]] Box box() const { return {corner, point_at(size() - 1)}; }
  /// Returns the grid of the lowest nodes, which has one node for each column.
  [[nodiscard]] Grid plan() const { return {corner, spacing_m, {counts[0], counts[1], 1}}; }

  /// Calls `visitor(node, weight, gradient of the weight)` for the nodes of a linear interpolation at `point`. A point
  /// outside the grid is clamped to its faces.
  template <typename Visitor>
  void for_each_corner(const Point& point, const Visitor& visitor) const {
    std::array<std::array<double, 2>, 3> shares{};
    std::array<double, 3> slopes{};
    int first = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double free = (point[axis] - corner[axis]) / spacing_m;
      const double inside = free > 0 ? std::min(free, counts[axis] - 1.0) : 0;
      const int cell = std::max(std::min(static_cast<int>(inside), counts[axis] - 2), 0);
      shares[axis] = {1 - (inside - cell), inside - cell};
      slopes[axis] = counts[axis] > 1 && std::abs(free - inside) < 1e-9 ? 1 / spacing_m : 0;
      first += cell * stride(axis);
    }
    for (int k = 0; k < std::min(counts[2], 2); ++k) {
      for (int j = 0; j < std::min(counts[1], 2); ++j) {
        for (int i = 0; i < std::min(counts[0], 2); ++i) {
          const double x = shares[0][i];
          const double y = shares[1][j];
          const double z = shares[2][k];
          visitor(
              first + i + counts[0] * (j + counts[1] * k), x * y * z,
              Point((2 * i - 1) * slopes[0] * y * z, x * (2 * j - 1) * slopes[1] * z, x * y * (2 * k - 1) * slopes[2]));
        }
      }
    }
  }

  /// Interpolates `values`, which has one for each node.
  [[nodiscard]] double value_at(const Eigen::VectorXd& values, const Point& point) const {
    double sum = 0;
    for_each_corner(point, [&](int node, double weight, const Point&) { sum += weight * values[node]; });
    return sum;
  }
};

/// The vertical plane through a straight line on the map.
struct Section {
  /// A point of the line, from which distances along it count, and its horizontal direction.
  Point origin;
  Point direction;

  /// Returns the line that fits the points best.
  static Section through(const std::vector<Point>& points) {
    Point mean = Point::Zero();
    for (const Point& point : points) mean += Point(point.x(), point.y(), 0) / static_cast<double>(points.size());
    double along_x = 0;
    double mixed = 0;
    for (const Point& point : points) {
      const Point away = point - mean;
      along_x += away.x() * away.x() - away.y() * away.y();
      mixed += 2 * away.x() * away.y();
    }
    const double angle = std::atan2(mixed, along_x) / 2;
    const Point along(std::cos(angle), std::sin(angle), 0);
    return {mean - mean.dot(along) * along, along};
  }

  /// Returns the distance along the line as x, with a y of 0 and the same z.
  [[nodiscard]] Point flattened(const Point& point) const { return {(point - origin).dot(direction), 0, point.z()}; }
  [[nodiscard]] Point restored(const Point& flat) const {
    return origin + flat.x() * direction + Point(0, 0, flat.z());
  }
  /// Returns the greatest distance of a point from the plane, as a share of the points' length along it.
  [[nodiscard]] double crookedness(const std::vector<Point>& points) const {
    Box box;
    double offset = 0;
    for (const Point& point : points) {
      box.extend(flattened(point));
      offset = std::max(offset, (restored(flattened(point)) - point).norm());
    }
    return box.sizes().x() > 0 ? offset / box.sizes().x() : HUGE_VAL;
  }
};

}  // namespace skimdex::seismic
