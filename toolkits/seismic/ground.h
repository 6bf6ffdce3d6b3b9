#pragma once

#include "seismic/grid.h"

namespace skimdex::seismic {

/// The surface of the ground, which passes through scattered points. Between them it follows the plane that fits the
/// nearest ones, and it never rises above the highest of those or falls below the lowest. Thread-safe.
class Ground {
 public:
  explicit Ground(std::vector<Point> points);

  /// Returns the surface through the sensors, without those that lie steeply below another, as in a borehole.
  static Ground through(const std::vector<Point>& sensors);
  /// Returns whether the sensors lie on one gentle surface, as they do on the ground and do not in a mine.
  static bool carries(const std::vector<Point>& sensors);

  /// Returns the same surface, but raised to each of `points` that lies above it.
  [[nodiscard]] Ground raised_to(const std::vector<Point>& points) const;
  [[nodiscard]] double height_at(const Point& place) const { return height_without(place, nullptr); }
  [[nodiscard]] bool is_flat() const { return box_.sizes().z() == 0; }
  [[nodiscard]] double lowest() const { return box_.min().z(); }

 private:
  [[nodiscard]] double height_without(const Point& place, const Point* left_out) const;

  Box box_;
  /// The points are sorted along this axis, the longer one.
  int axis_ = 0;
  std::vector<Point> points_;
};

}  // namespace skimdex::seismic
