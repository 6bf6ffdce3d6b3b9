// Fast marching on the factored eikonal equation, to first order (Fomel, Luo and Zhao 2009; Treister and Haber 2016).
#include "seismic/grid_times.h"

#include <queue>

#include "base/report.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

/// The slowness of a node in the air, which no wave enters.
constexpr double kAir = HUGE_VAL;
constexpr double kMaxPaces = 1e9;

class FastMarching {
 public:
  FastMarching(const Grid& grid, const std::vector<double>& slowness, Point source)
      : grid_(grid),
        slowness_(slowness),
        source_(std::move(source)),
        paces_(grid.size()),
        times_(grid.size(), HUGE_VAL),
        is_known_(grid.size()) {}

  std::vector<float> march(double slowness_at_source) {
    grid_.for_each_corner(source_, [&](int node, double, const Point&) {
      offer(node, slowness_[node] == kAir ? slowness_at_source : (slowness_at_source + slowness_[node]) / 2);
      is_known_[node] = 1;
    });
    while (!open_.empty()) {
      const auto [time, node] = open_.top();
      open_.pop();
      // A node may have been offered at the same time more than once.
      if (time != times_[node] || is_known_[node] == kSpread) continue;
      is_known_[node] = kSpread;
      const Eigen::Array3i steps = grid_.steps_of(node);
      for (int axis = 0; axis < 3; ++axis) {
        for (const int side : {-1, 1}) {
          const int next = node + side * grid_.stride(axis);
          if (has_neighbour(steps, axis, side) && is_known_[next] == 0 && slowness_[next] != kAir)
            offer(next, pace_at(next));
        }
      }
    }
    extend_into_air();
    return {paces_.begin(), paces_.end()};
  }

 private:
  /// As a value of `is_known_`, this means that the node's neighbours have had their offers.
  static constexpr std::uint8_t kSpread = 2;

  /// Along one axis, the derivative of the travel time is `factor` × pace − `offset`.
  struct Slope {
    double neighbour_time = HUGE_VAL;
    double factor = 0;
    double offset = 0;
    /// The factor to use if the axis has no upwind neighbour.
    double level_factor = 0;
  };

  [[nodiscard]] bool has_neighbour(const Eigen::Array3i& steps, int axis, int side) const {
    return steps[axis] + side >= 0 && steps[axis] + side < grid_.counts[axis];
  }

  /// A point on the ground is interpolated from nodes in the air too. Their paces go on as those below do, since a
  /// level pace would keep a ray from diving.
  void extend_into_air() {
    const int level = grid_.stride(2);
    for (int node = level; node < grid_.size(); ++node) {
      if (is_known_[node] != 0) continue;
      const double below = paces_[node - level];
      const bool is_near = node >= 2 * level && is_known_[node - 2 * level] != 0;
      paces_[node] = is_near ? std::clamp(2 * below - paces_[node - 2 * level], below / 2, 2 * below) : below;
    }
  }

  void offer(int node, double pace) {
    paces_[node] = pace;
    times_[node] = pace * (grid_.point_at(node) - source_).norm();
    open_.emplace(times_[node], node);
  }

  [[nodiscard]] double pace_at(int node) const {
    const Eigen::Array3i steps = grid_.steps_of(node);
    const Point away = grid_.point_at(node) - source_;
    const double distance = away.norm();
    const double cells = distance / grid_.spacing_m;
    std::array<Slope, 3> slopes;
    for (int axis = 0; axis < 3; ++axis) {
      Slope& slope = slopes[axis];
      // The nodes nearest to the source's plane have no earlier neighbour across it, though the time slopes there.
      // Nor has a node on a hillside, if that neighbour is in the air.
      const int towards = away[axis] > 0 ? -1 : 1;
      if (std::abs(away[axis]) <= 0.500001 * grid_.spacing_m ||
          (has_neighbour(steps, axis, towards) && slowness_[node + towards * grid_.stride(axis)] == kAir))
        slope.level_factor = away[axis] / distance;
      for (const int side : {-1, 1}) {
        const int other = node + side * grid_.stride(axis);
        if (!has_neighbour(steps, axis, side) || is_known_[other] == 0 || times_[other] >= slope.neighbour_time)
          continue;
        slope = {times_[other], cells - side * away[axis] / distance, cells * paces_[other], slope.level_factor};
      }
    }
    std::ranges::sort(slopes, {}, &Slope::neighbour_time);
    const double slowness = slowness_[node];
    for (auto used = std::ranges::count_if(slopes, [](const Slope& each) { return each.offset > 0; }); used > 0;
         --used) {
      const std::span upwind = std::span(slopes).first(used);
      double a = 0;
      double b = 0;
      double c = -slowness * slowness;
      for (const Slope& slope : upwind) {
        a += slope.factor * slope.factor;
        b += slope.factor * slope.offset;
        c += slope.offset * slope.offset;
      }
      for (const Slope& slope : std::span(slopes).subspan(used)) a += slope.level_factor * slope.level_factor;
      const double pace = (b + std::sqrt(b * b - a * c)) / a;
      if (std::ranges::all_of(upwind, [&](const Slope& each) { return each.factor * pace >= each.offset; }))
        return pace;
    }
    return (slopes[0].neighbour_time + grid_.spacing_m * slowness) / distance;
  }

  const Grid& grid_;
  const std::vector<double>& slowness_;
  Point source_;
  std::vector<double> paces_;
  std::vector<double> times_;
  std::vector<std::uint8_t> is_known_;
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>> open_;
};

/// Returns a plain box around the model that is finer than it: twice in a volume, and up to eight times in a section.
Grid fine_grid_of(const SpeedModel& model) {
  constexpr double kNodesInSection = 20'000;
  const double refinement =
      model.section ? std::clamp(std::floor(std::sqrt(kNodesInSection / model.grid.size())), 2.0, 8.0) : 2;
  Grid grid{model.box().min(), model.grid.spacing_m / refinement};
  const Eigen::Array3d counts = (model.box().sizes().array() / grid.spacing_m - 1e-6).ceil() + 1;
  if (counts.prod() > 100.0 * SpeedModel::kMaxNodes)
    fail(ErrorCode::kBadRequest, "the ground is too steep for so fine and shallow a model");
  grid.counts = counts.cast<int>();
  return grid;
}

}  // namespace

GridTimes::GridTimes(SpeedModel model, const Sensors& sensors, const Ground* ground, double vp_vs,
                     const std::vector<Point>& shots, const RunOptions& run)
    : model_(std::move(model)),
      sensors_(points_of(sensors.positions)),
      vp_vs_(vp_vs),
      starts_at_shots_(!shots.empty()),
      origins_(starts_at_shots_ ? shots : sensors_),
      grid_(fine_grid_of(model_)) {
  for (std::size_t i = 0; i < sensors_.size(); ++i) {
    Point point = model_.in_frame(sensors_[i]);
    const double off_line = (model_.from_frame(point) - sensors_[i]).norm();
    // A hilltop may rise above the nodes around it.
    if (ground != nullptr && point.z() <= grid_.box().max().z() + model_.grid.spacing_m)
      point.z() = std::min(point.z(), grid_.box().max().z());
    if (grid_.box().exteriorDistance(point) > 1e-3 * grid_.spacing_m || off_line > 0.1 * grid_.box().sizes().x())
      fail(ErrorCode::kBadRequest, "the sensor {} lies outside the model", sensors.names[i]);
  }
  if (static_cast<double>(origins_.size()) * grid_.size() > kMaxPaces) {
    fail(ErrorCode::kBadRequest, "the times of {} sensors on so fine a grid would take over {} GB", origins_.size(),
         kMaxPaces * sizeof(float) / 1e9);
  }
  const int columns = grid_.stride(2);
  heights_.setConstant(columns, grid_.box().max().z() + model_.grid.spacing_m);
  for (int column = 0; ground != nullptr && column < columns; ++column)
    heights_[column] = ground->height_at(model_.from_frame(grid_.point_at(column)));
  const auto slowness_at = [&](const Point& point) {
    return model_.grid.value_at(model_.slowness_s_m, model_.on_grid(point));
  };
  std::vector<double> slowness(grid_.size());
  for (int node = 0; node < grid_.size(); ++node) {
    const Point point = grid_.point_at(node);
    const bool is_air = node >= columns && point.z() > heights_[node % columns] + grid_.spacing_m / 2;
    slowness[node] = is_air ? kAir : slowness_at(point);
  }
  paces_.resize(origins_.size());
  tasks::parallel_for_each(origins_.size(), run, [&](std::size_t i) {
    throw_if_cancelled(run);
    const Point origin = model_.in_frame(origins_[i]);
    paces_[i] = FastMarching(grid_, slowness, origin).march(slowness_at(origin));
  });
}

std::pair<std::size_t, Point> GridTimes::field_for(std::size_t sensor, const Point& source) const {
  if (!starts_at_shots_) return {sensor, source};
  return {std::ranges::find(origins_, source) - origins_.begin(), sensors_[sensor]};
}

double GridTimes::pace_at(std::size_t field, const Point& point, Point& gradient) const {
  double pace = 0;
  gradient.setZero();
  grid_.for_each_corner(point, [&](int node, double weight, const Point& slope) {
    pace += weight * paces_[field][node];
    gradient += paces_[field][node] * slope;
  });
  return pace;
}

double GridTimes::time_s(std::size_t sensor, Phase phase, const Point& source, Point& gradient) const {
  const auto [field, end] = field_for(sensor, source);
  const double pace = pace_at(field, model_.in_frame(end), gradient);
  if (model_.section) gradient = gradient.x() * model_.section->direction + Point(0, 0, gradient.z());
  // The true distance makes up for a sensor that stands beside its line.
  const Point away = end - origins_[field];
  const double ratio = phase == Phase::kP ? 1 : vp_vs_;
  gradient = ratio * (away.norm() * gradient + pace * away.normalized());
  return ratio * pace * away.norm();
}

Point GridTimes::below_ground(Point point) const {
  const Box box = grid_.box();
  point.head<2>() = point.head<2>().cwiseMax(box.min().head<2>()).cwiseMin(box.max().head<2>());
  point.z() = std::min(std::max(point.z(), box.min().z()), grid_.plan().value_at(heights_, point));
  return point;
}

std::vector<Point> GridTimes::ray(std::size_t sensor, const Point& source) const {
  const auto [field, start] = field_for(sensor, source);
  const Point end = model_.in_frame(origins_[field]);
  std::vector<Point> points{model_.in_frame(start)};
  const double step = std::max(grid_.spacing_m / 2, (points[0] - end).norm() / 1000);
  const auto downhill = [&](const Point& point) -> Point {
    Point gradient;
    const double pace = pace_at(field, point, gradient);
    return -((point - end).norm() * gradient + pace * (point - end).normalized()).normalized();
  };
  // A ray that has not arrived after four times the straight distance is caught, and heads straight for its end.
  for (auto left = static_cast<int>(4 * (points[0] - end).norm() / step); left > -2000; --left) {
    const Point last = points.back();
    if ((last - end).norm() <= 1.5 * step) break;
    const Point direction =
        left > 0 ? downhill(below_ground(last + step / 2 * downhill(last))) : Point((end - last).normalized());
    points.push_back(below_ground(last + step * direction));
  }
  points.push_back(end);
  return points;
}

}  // namespace skimdex::seismic
