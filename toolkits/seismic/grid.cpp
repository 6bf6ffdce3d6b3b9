#include "seismic/grid.h"

#include <Eigen/Geometry>

namespace skimdex::seismic {

SpeedModel SpeedModel::read(const Table& table) {
  std::vector<std::pair<Point, double>> nodes;
  Eigen::AlignedBox3d box;
  read_table(table, [&](const TableLine& line) {
    box.extend(nodes.emplace_back(point_of(Position::of(line)), line.real({"velocity_m_s"})).first);
    if (nodes.back().second <= 0) line.refuse("its velocity must be above 0");
    if (nodes.size() > kMaxNodes) line.refuse(fmt::format("a model may have {} nodes", kMaxNodes));
  });
  const auto refuse = [] {
    fail(ErrorCode::kBadRequest,
         "a model needs each node of a box once, with one spacing, and two or more along each axis");
  };
  Grid grid{box.min(), HUGE_VAL};
  for (const auto& [point, speed] : nodes) {
    if (const double step = point.x() - grid.corner.x(); step > 1e-6 * box.sizes().x())
      grid.spacing_m = std::min(grid.spacing_m, step);
  }
  const Eigen::Array3d counts = (box.sizes().array() / grid.spacing_m).round() + 1;
  if (counts.minCoeff() < 2 || counts.prod() != static_cast<double>(nodes.size())) refuse();
  grid.counts = counts.cast<int>();
  grid.spacing_m = box.sizes().x() / (counts[0] - 1);
  SpeedModel model{grid, Eigen::VectorXd::Zero(grid.size())};
  for (const auto& [point, speed] : nodes) {
    grid.for_each_corner(point, [&](int node, double weight, const Point&) {
      if (weight > 0.99) model.slowness_s_m[node] = 1 / speed;
    });
  }
  if (model.slowness_s_m.minCoeff() == 0) refuse();
  return model;
}

}  // namespace skimdex::seismic
