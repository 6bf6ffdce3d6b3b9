// Fast marching on the factored eikonal equation, to first order (Fomel, Luo and Zhao 2009; Treister and Haber 2016).
#include "seismic/travel_times.h"

#include <queue>

#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

/// Travel times are computed on a grid that is finer than the model by this factor.
constexpr int kRefinement = 2;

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
      offer(node, (slowness_at_source + slowness_[node]) / 2);
      is_known_[node] = 1;
    });
    while (!open_.empty()) {
      const auto [time, node] = open_.top();
      open_.pop();
      if (time != times_[node]) continue;
      is_known_[node] = 1;
      const Eigen::Array3i steps = grid_.steps_of(node);
      for (int axis = 0; axis < 3; ++axis) {
        for (const int side : {-1, 1}) {
          const int next = node + side * grid_.stride(axis);
          if (has_neighbour(steps, axis, side) && is_known_[next] == 0) offer(next, pace_at(next));
        }
      }
    }
    return {paces_.begin(), paces_.end()};
  }

 private:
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
      if (std::abs(away[axis]) <= 0.500001 * grid_.spacing_m) slope.level_factor = away[axis] / distance;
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

}  // namespace

TravelTimes::TravelTimes(const Sensors& sensors, double velocity_m_s) : slowness_s_m_(1 / velocity_m_s) {
  std::ranges::transform(sensors.positions, std::back_inserter(sensors_), point_of);
}

TravelTimes::TravelTimes(const Sensors& sensors, const SpeedModel& model, const RunOptions& run)
    : TravelTimes(sensors, 1) {
  grid_ = {model.grid.corner, model.grid.spacing_m / kRefinement, (model.grid.counts - 1) * kRefinement + 1};
  const Point far = grid_.point_at(grid_.size() - 1);
  for (std::size_t i = 0; i < sensors_.size(); ++i) {
    if ((sensors_[i].cwiseMax(grid_.corner).cwiseMin(far) - sensors_[i]).norm() > 1e-3 * grid_.spacing_m)
      fail(ErrorCode::kBadRequest, "the sensor {} lies outside the model", sensors.names[i]);
  }
  std::vector<double> slowness(grid_.size());
  for (int node = 0; node < grid_.size(); ++node) slowness[node] = model.slowness_at(grid_.point_at(node));
  paces_.resize(sensors_.size());
  tasks::parallel_for_each(sensors_.size(), run, [&](std::size_t i) {
    paces_[i] = FastMarching(grid_, slowness, sensors_[i]).march(model.slowness_at(sensors_[i]));
  });
}

double TravelTimes::time_s(std::size_t sensor, const Point& source, Point& gradient) const {
  const Point away = source - sensors_[sensor];
  const double distance = away.norm();
  double pace = paces_.empty() ? slowness_s_m_ : 0;
  gradient.setZero();
  if (!paces_.empty()) {
    grid_.for_each_corner(source, [&](int node, double weight, const Point& slope) {
      pace += weight * paces_[sensor][node];
      gradient += distance * paces_[sensor][node] * slope;
    });
  }
  gradient += pace * away.normalized();
  return pace * distance;
}

void TravelTimes::trace_ray(std::size_t sensor, Point source,
                            const std::function<void(const Point&, double)>& visitor) const {
  const Point& end = sensors_[sensor];
  const double step = std::max(grid_.spacing_m / 2, (source - end).norm() / 1000);
  Point gradient;
  for (auto left = static_cast<int>(3 * (source - end).norm() / step); left > 0 && (source - end).norm() > step;
       --left) {
    time_s(sensor, source, gradient);
    const Point middle = source - step / 2 * gradient.normalized();
    time_s(sensor, middle, gradient);
    visitor(middle, step);
    source -= step * gradient.normalized();
  }
  visitor((source + end) / 2, (source - end).norm());
}

}  // namespace skimdex::seismic
