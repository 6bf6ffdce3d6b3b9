#include "seismic/layers.h"

namespace skimdex::seismic {
namespace {

constexpr std::size_t kMaxLayers = 200;

/// Returns the value of the first column in metres, or of the second in kilometres.
double in_metres(const TableLine& line, TableLine::Names metres, TableLine::Names kilometres) {
  return line.has_column(kilometres) ? 1000 * line.real(kilometres) : line.real(metres);
}

}  // namespace

std::vector<Layer> read_layers(const Table& table, double vp_vs) {
  std::vector<Layer> layers;
  read_table(table, [&](const TableLine& line) {
    const double top = line.has_column({"z_m"}) ? line.real({"z_m"}) : -in_metres(line, {"depth_m"}, {"depth_km"});
    const double p = in_metres(line, {"vp_m_s", "velocity_m_s"}, {"vp_km_s", "velocity_km_s"});
    const double s = line.has({"vs_m_s", "vs_km_s"}) ? in_metres(line, {"vs_m_s"}, {"vs_km_s"}) : p / vp_vs;
    if (!(p >= 20 && p <= 20'000)) line.refuse(fmt::format("P has {} m/s; is the unit in the column's name right?", p));
    if (!(s >= p / 100 && s < p)) line.refuse(fmt::format("S has {} m/s, which does not go with {} m/s for P", s, p));
    if (!layers.empty() && top >= layers.back().top_z_m)
      line.refuse("its top must lie below the last; give one row for each layer, from the highest down");
    if (layers.size() == kMaxLayers) line.refuse(fmt::format("a model may have {} layers", kMaxLayers));
    layers.push_back({top, {p, s}});
  });
  return layers;
}

LayeredTimes::LayeredTimes(const std::vector<Layer>& layers, std::vector<Point> sensors, const Region& region)
    : sensors_(std::move(sensors)) {
  constexpr double kCells = 200;
  set_layers(layers);
  if (!region.ground) return;
  lowest_ground_m_ = region.ground->lowest();
  Box box;
  for (const Point& sensor : sensors_) {
    if (sensor.allFinite()) box.extend(sensor);
  }
  const double size = box.sizes().head<2>().maxCoeff();
  if (region.ground->is_flat() || !(size > 0)) return;
  map_ = {box.min() - Point(size, size, 0) / 4, 1.5 * size / kCells};
  map_.counts.head<2>() = ((box.sizes().head<2>().array() + size / 2) / map_.spacing_m).ceil().cast<int>() + 1;
  heights_.resize(map_.size());
  for (int node = 0; node < map_.size(); ++node) heights_[node] = region.ground->height_at(map_.point_at(node));
}

void LayeredTimes::set_layers(const std::vector<Layer>& layers) {
  const int count = static_cast<int>(layers.size());
  edges_.assign(count + 1, -HUGE_VAL);
  for (int i = 0; i < count; ++i) edges_[i] = i == 0 ? HUGE_VAL : layers[i].top_z_m;
  for (const int phase : {0, 1}) {
    std::vector<double>& speeds = speeds_[phase];
    speeds.clear();
    for (const Layer& layer : layers) speeds.push_back(layer.speeds_m_s[phase]);
    legs_[phase].assign(layers.size() * layers.size(), {});
    for (int refractor = 0; refractor < count; ++refractor) {
      for (const int side : {-1, 1}) {
        double delay_s = 0;
        double offset_m = 0;
        for (int i = refractor + side; i >= 0 && i < count && speeds[i] < speeds[refractor]; i += side) {
          const double sine = speeds[i] / speeds[refractor];
          const double cosine = std::sqrt(1 - sine * sine);
          legs_[phase][refractor * count + i] = {cosine / speeds[i], sine / cosine, delay_s, offset_m};
          delay_s += (edges_[i] - edges_[i + 1]) * cosine / speeds[i];
          offset_m += (edges_[i] - edges_[i + 1]) * sine / cosine;
        }
      }
    }
  }
}

int LayeredTimes::layer_at(double z) const {
  int layer = 0;
  while (z < edges_[layer + 1]) ++layer;
  return layer;
}

LayeredTimes::Ray LayeredTimes::direct_ray(Phase phase, double distance_m, double source_z, double sensor_z) const {
  const std::vector<double>& speeds = speeds_[static_cast<int>(phase)];
  const double low = std::min(source_z, sensor_z);
  const double high = std::max(source_z, sensor_z);
  const int first = layer_at(high);
  const int last = layer_at(low);
  if (first == last) {
    const double length = std::max(std::sqrt(distance_m * distance_m + (high - low) * (high - low)), 1e-12);
    return {length / speeds[first], distance_m / length / speeds[first],
            (source_z - sensor_z) / length / speeds[first]};
  }
  const double least_slowness = 1 / *std::max_element(speeds.begin() + first, speeds.begin() + last + 1);
  // Calls `visitor(thickness, speed over the greatest speed)` for each layer that the ray crosses.
  const auto for_each_layer = [&](const auto& visitor) {
    for (int i = first; i <= last; ++i)
      visitor(std::max(std::min(high, edges_[i]) - std::max(low, edges_[i + 1]), 1e-9), speeds[i] * least_slowness);
  };
  // The unknown is the tangent of the ray's angle in the fastest layer. The offset is concave in it, so Newton's method
  // cannot overshoot from below. It starts from the better of the bounds for a steep ray and for a flat one.
  double steep_m = 0;
  double slow_m = 0;
  double fast_m = 0;
  for_each_layer([&](double thickness, double ratio) {
    steep_m += thickness * ratio;
    ratio > 1 - 1e-12 ? fast_m += thickness : slow_m += thickness * ratio / std::sqrt(1 - ratio * ratio);
  });
  double tangent = std::max(distance_m / steep_m, (distance_m - slow_m) / fast_m);
  for (int round = 0; round < 50; ++round) {
    double offset = 0;
    double slope = 0;
    for_each_layer([&](double thickness, double ratio) {
      const double inverse = 1 / std::sqrt(1 + std::max(1 - ratio * ratio, 0.0) * tangent * tangent);
      offset += thickness * ratio * tangent * inverse;
      slope += thickness * ratio * inverse * inverse * inverse;
    });
    tangent += (distance_m - offset) / slope;
    // The time is stationary in the angle, so this leaves an error of the fourth order.
    if (distance_m - offset <= 3e-3 * distance_m) break;
  }
  const double horizontal = least_slowness * tangent / std::sqrt(1 + tangent * tangent);
  const auto vertical = [&](double ratio) {
    return std::sqrt(std::max(least_slowness * least_slowness - horizontal * horizontal * ratio * ratio, 0.0)) / ratio;
  };
  Ray ray{distance_m * horizontal, horizontal};
  for_each_layer([&](double thickness, double ratio) { ray.time_s += thickness * vertical(ratio); });
  ray.by_height =
      source_z > sensor_z ? vertical(speeds[first] * least_slowness) : -vertical(speeds[last] * least_slowness);
  return ray;
}

void LayeredTimes::try_head_waves(Phase phase, double distance_m, double source_z, double sensor_z, double highest_z,
                                  Ray& ray) const {
  const std::vector<double>& speeds = speeds_[static_cast<int>(phase)];
  const int count = static_cast<int>(speeds.size());
  const int of_source = layer_at(source_z);
  const int of_sensor = layer_at(sensor_z);
  for (int refractor = 0; refractor < count; ++refractor) {
    const bool is_below = refractor > std::max(of_source, of_sensor);
    if (!is_below && refractor >= std::min(of_source, of_sensor)) continue;
    if (edges_[is_below ? refractor : refractor + 1] > highest_z) continue;
    const Leg* legs = &legs_[static_cast<int>(phase)][refractor * count];
    double time_s = distance_m / speeds[refractor];
    double offset_m = 0;
    for (const auto& [layer, z] : {std::pair(of_source, source_z), std::pair(of_sensor, sensor_z)}) {
      const double height = is_below ? z - edges_[layer + 1] : edges_[layer] - z;
      time_s += legs[layer].delay_s + height * legs[layer].delay_s_m;
      offset_m += legs[layer].offset_m + height * legs[layer].tangent;
    }
    if (offset_m <= distance_m && time_s < ray.time_s)
      ray = {time_s, 1 / speeds[refractor], (is_below ? 1 : -1) * legs[of_source].delay_s_m};
  }
}

LayeredTimes::Detour LayeredTimes::detour_of(const Point& source, const Point& sensor) const {
  constexpr int kSteps = 32;
  if (heights_.size() == 0 || std::max(source.z(), sensor.z()) <= lowest_ground_m_)
    return {.lowest_ground_m = lowest_ground_m_};
  Detour detour;
  // A source in the air is only ever a trial of whether the ground is where it was assumed.
  if (source.z() > map_.value_at(heights_, source) + map_.spacing_m) return detour;
  // The shortest way is the lower convex hull of its ends and the ground between them.
  std::array<std::pair<int, double>, kSteps + 1> hull;
  hull[0] = {0, source.z()};
  int corners = 1;
  const auto place_at = [&](int step, double z) {
    const Point place = source + (sensor - source) * step / kSteps;
    return Point(place.x(), place.y(), z);
  };
  for (int step = 1; step <= kSteps; ++step) {
    const double z = step == kSteps ? sensor.z() : map_.value_at(heights_, place_at(step, 0));
    if (step < kSteps) detour.lowest_ground_m = std::min(detour.lowest_ground_m, z);
    for (; corners > 1; --corners) {
      const auto [from, from_z] = hull[corners - 2];
      if ((hull[corners - 1].second - from_z) * (step - from) < (z - from_z) * (hull[corners - 1].first - from)) break;
    }
    hull[corners++] = {step, z};
  }
  if (corners == 2 || source == sensor) return detour;
  double length = 0;
  for (int i = 1; i < corners; ++i)
    length += (std::apply(place_at, hull[i]) - std::apply(place_at, hull[i - 1])).norm();
  detour.stretch = length / (sensor - source).norm();
  detour.direction = (std::apply(place_at, hull[1]) - source).normalized();
  return detour;
}

double LayeredTimes::time_s(std::size_t sensor, Phase phase, const Point& source, Point& gradient) const {
  const Point& end = sensors_[sensor];
  const Eigen::Vector2d away = (source - end).head<2>();
  const double distance_m = away.norm();
  const Detour detour = detour_of(source, end);
  Ray ray = direct_ray(phase, distance_m, source.z(), end.z());
  if (detour.stretch > 1) {
    const Point along = -std::hypot(ray.by_distance, ray.by_height) * detour.direction;
    ray = {ray.time_s * detour.stretch, along.head<2>().norm(), along.z()};
  }
  if (edges_.size() > 2) try_head_waves(phase, distance_m, source.z(), end.z(), detour.lowest_ground_m, ray);
  gradient << ray.by_distance * away.normalized(), ray.by_height;
  return ray.time_s;
}

}  // namespace skimdex::seismic
