#pragma once

#include <Eigen/Core>

#include "seismic/sensors.h"

namespace skimdex::seismic {

using Point = Eigen::Vector3d;

inline Point point_of(const Position& position) { return {position.x, position.y, position.z}; }

/// A regular 3D grid with at least two nodes along each axis. The node index runs fastest along x.
struct Grid {
  Point corner;
  double spacing_m = 0;
  Eigen::Array3i counts;

  [[nodiscard]] int size() const { return counts.prod(); }
  [[nodiscard]] int stride(int axis) const { return counts.head(axis).prod(); }
  [[nodiscard]] Eigen::Array3i steps_of(int node) const {
    return {node % counts[0], node / counts[0] % counts[1], node / counts[0] / counts[1]};
  }
  [[nodiscard]] Point point_at(int node) const { return corner + spacing_m * steps_of(node).cast<double>().matrix(); }

  /// Calls `visitor(node, weight, gradient of the weight)` for the eight nodes of a trilinear interpolation at `point`.
  /// A point outside the grid is clamped to its faces.
  template <typename Visitor>
  void for_each_corner(const Point& point, const Visitor& visitor) const {
    const Eigen::Array3d free = (point - corner).array() / spacing_m;
    const Eigen::Array3d inside = free.max(0).min((counts - 1).cast<double>());
    const Eigen::Array3i cell = inside.cast<int>().min(counts - 2);
    const Eigen::Array3d share = inside - cell.cast<double>();
    const Eigen::Array3d slope = (free == inside).cast<double>() / spacing_m;
    for (int bits = 0; bits < 8; ++bits) {
      const Eigen::Array3i step(bits & 1, bits >> 1 & 1, bits >> 2);
      const Eigen::Array3d w = (step == 1).select(share, 1 - share);
      const Eigen::Array3d d = (step == 1).select(slope, -slope);
      const Eigen::Array3i at = cell + step;
      visitor(at[0] + counts[0] * (at[1] + counts[1] * at[2]), w.prod(),
              Point(d[0] * w[1] * w[2], w[0] * d[1] * w[2], w[0] * w[1] * d[2]));
    }
  }
};

/// The slowness (1 / velocity) on a grid, interpolated trilinearly between the nodes.
struct SpeedModel {
  static constexpr int kMaxNodes = 100'000;

  Grid grid;
  Eigen::VectorXd slowness_s_m;

  /// Reads a model from rows of x_m, y_m, z_m and velocity_m_s, in any order.
  static SpeedModel read(const Table& table);

  [[nodiscard]] double slowness_at(const Point& point) const {
    double sum = 0;
    grid.for_each_corner(point, [&](int node, double weight, const Point&) { sum += weight * slowness_s_m[node]; });
    return sum;
  }
};

}  // namespace skimdex::seismic
