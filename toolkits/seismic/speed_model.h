#pragma once

#include "seismic/region.h"
#include "seismic/table.h"

namespace skimdex::seismic {

/// The slowness (1 / velocity) of P on a grid, interpolated linearly between the nodes. The grid fills a volume or a
/// section. Its columns may hang from the ground, so that the top nodes lie on it and none is in the air.
struct SpeedModel {
  static constexpr int kMaxNodes = 100'000;

  /// In a section, the grid's x runs along the line. If the columns hang, its z counts from their tops.
  Grid grid;
  std::optional<Section> section;
  /// The height of each column's top node. It is empty if the grid is a plain box.
  Eigen::VectorXd tops_m;
  Eigen::VectorXd slowness_s_m;

  /// Reads a model from rows of x_m, y_m, z_m and velocity_m_s, in any order.
  static SpeedModel read(const Table& table);

  /// Converts between places and the model's frame, which is that of its section if it has one.
  [[nodiscard]] Point in_frame(const Point& place) const { return section ? section->flattened(place) : place; }
  [[nodiscard]] Point from_frame(const Point& point) const { return section ? section->restored(point) : point; }
  /// Returns where on the grid a point of the frame lies.
  [[nodiscard]] Point on_grid(Point point) const {
    if (tops_m.size() > 0) point.z() -= grid.plan().value_at(tops_m, point);
    return point;
  }
  [[nodiscard]] Point place_of(int node) const;
  /// Returns the box in the frame that holds all nodes.
  [[nodiscard]] Box box() const;
  /// Returns the ground that the tops of hanging columns describe.
  [[nodiscard]] Ground ground() const;
  /// Returns the part of `region` that lies in the model.
  [[nodiscard]] Region part_of(Region region) const;
};

}  // namespace skimdex::seismic
