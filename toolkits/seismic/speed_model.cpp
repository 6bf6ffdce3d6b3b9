#include "seismic/speed_model.h"

#include "seismic/station_files.h"

namespace skimdex::seismic {
namespace {

[[noreturn]] void refuse_model() {
  fail(ErrorCode::kBadRequest,
       "a model needs each node of a box or a section once, with one spacing, and two or more along each axis");
}

Grid grid_of(const std::vector<Point>& nodes, bool is_section) {
  const Box box = box_around(nodes);
  Grid grid{box.min(), HUGE_VAL};
  for (const Point& node : nodes) {
    if (const double step = node.x() - grid.corner.x(); step > 1e-6 * box.sizes().x() + 1e-5)
      grid.spacing_m = std::min(grid.spacing_m, step);
  }
  const Eigen::Array2d counts = (box.sizes().head<2>().array() / grid.spacing_m).round() + 1;
  const double levels = static_cast<double>(nodes.size()) / counts.prod();
  if (counts[0] < 2 || (counts[1] < 2 && !is_section) || levels < 2 || levels != std::floor(levels)) refuse_model();
  grid.counts << counts.cast<int>(), static_cast<int>(levels);
  grid.spacing_m = box.sizes().x() / (counts[0] - 1);
  return grid;
}

int node_at(const Grid& grid, const Point& point) {
  int found = -1;
  grid.for_each_corner(point, [&](int node, double weight, const Point&) { found = weight > 0.99 ? node : found; });
  if (found < 0) refuse_model();
  return found;
}

}  // namespace

SpeedModel SpeedModel::read(const Table& table) {
  std::vector<Point> nodes;
  std::vector<double> speeds;
  read_table(table, [&](const TableLine& line) {
    if (!line.has_column({"x_m", "x"})) line.refuse("it has no x_m; if these are layers, give them as layers");
    nodes.push_back(point_of(position_of(line)));
    if (speeds.emplace_back(line.real({"velocity_m_s"})) <= 0) line.refuse("its velocity must be above 0");
    if (nodes.size() > kMaxNodes) line.refuse(fmt::format("a model may have {} nodes", kMaxNodes));
  });
  SpeedModel model;
  if (const Section section = Section::through(nodes); section.crookedness(nodes) < 1e-5) model.section = section;
  for (Point& node : nodes) node = model.in_frame(node);
  Grid& grid = model.grid = grid_of(nodes, model.section.has_value());
  model.tops_m.setConstant(grid.stride(2), -HUGE_VAL);
  for (const Point& node : nodes) {
    double& top = model.tops_m[node_at(grid.plan(), node)];
    top = std::max(top, node.z());
  }
  if (!model.tops_m.allFinite()) refuse_model();
  grid.corner.z() = -grid.spacing_m * (grid.counts[2] - 1);
  if (model.tops_m.maxCoeff() - model.tops_m.minCoeff() < 1e-6 * grid.spacing_m) {
    grid.corner.z() += model.tops_m[0];
    model.tops_m.resize(0);
  }
  model.slowness_s_m.setZero(grid.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const int node = node_at(grid, model.on_grid(nodes[i]));
    if ((model.in_frame(model.place_of(node)) - nodes[i]).norm() > 0.02 * grid.spacing_m) refuse_model();
    model.slowness_s_m[node] = 1 / speeds[i];
  }
  if (model.slowness_s_m.minCoeff() == 0) refuse_model();
  return model;
}

Point SpeedModel::place_of(int node) const {
  return from_frame(grid.point_at(node) + Point(0, 0, tops_m.size() > 0 ? tops_m[node % grid.stride(2)] : 0));
}

Box SpeedModel::box() const {
  Box all = grid.box();
  if (tops_m.size() == 0) return all;
  all.min().z() += tops_m.minCoeff();
  all.max().z() += tops_m.maxCoeff();
  return all;
}

Ground SpeedModel::ground() const {
  std::vector<Point> tops;
  for (int node = grid.size() - grid.stride(2); node < grid.size(); ++node) tops.push_back(place_of(node));
  return Ground(std::move(tops));
}

Region SpeedModel::part_of(Region region) const {
  Box own = box_around({from_frame(box().min()), from_frame(box().max())});
  if (tops_m.size() > 0) {
    region.depth_m = grid.box().sizes().z();
    own.max().z() = HUGE_VAL;
  }
  if (section) region.section = section;
  region.bounds = region.bounds.intersection(own);
  if (region.bounds.isEmpty()) fail(ErrorCode::kBadRequest, "the bounds lie outside the model");
  // The model says nothing of what lies above the ground, so that cannot be tried.
  region.is_ground_assumed = false;
  return region;
}

}  // namespace skimdex::seismic
