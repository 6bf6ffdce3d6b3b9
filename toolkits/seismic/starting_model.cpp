#include "seismic/starting_model.h"

#include "base/fail.h"
#include "seismic/velocity.h"

namespace skimdex::seismic {
namespace {

/// A speed that rises linearly with the depth below the ground, and has doubled at `doubling_m`.
struct Gradient {
  double slowness_s_m = 0;
  double doubling_m = HUGE_VAL;
};

double depth_of(const Point& place, const Ground& ground) { return std::max(ground.height_at(place) - place.z(), 0.0); }

double longest_offset(const Survey& survey) {
  double longest = 0;
  for (const Observations& event : survey.events) {
    for (const Arrival& arrival : event.arrivals) {
      if (event.place) longest = std::max(longest, (survey.points[arrival.sensor] - point_of(*event.place)).norm());
    }
  }
  return longest;
}

/// Fits a gradient to the shots. Without one, no ray would leave the surface, and nothing below could be learnt.
std::optional<Gradient> fit_gradient(const Survey& survey) {
  const Ground& ground = *survey.region.ground;
  std::vector<double> depths;
  depths.reserve(survey.points.size());
  for (const Point& sensor : survey.points) depths.push_back(depth_of(sensor, ground));
  std::optional<Gradient> best;
  double most_explained = 0;
  const double longest = longest_offset(survey);
  for (int tried = 0; tried < 50; ++tried) {
    const double doubling = 30 * longest * std::pow(0.85, tried);
    double product = 0;
    double squares = 0;
    for (const Observations& event : survey.events) {
      if (!event.place || event.arrivals.empty()) continue;
      const double depth = depth_of(point_of(*event.place), ground);
      // These are the weighted sums of 1, the path, the time, their product and the path's square.
      std::array<double, 5> sums{};
      for (const Arrival& each : event.arrivals) {
        // Rays are arcs, and the time is this path times the slowness at the surface.
        const double chord = (survey.points[each.sensor] - point_of(*event.place)).norm();
        const double scale = 2 * std::sqrt((doubling + depth) * (doubling + depths[each.sensor]));
        const double path = 2 * doubling * std::asinh(chord / scale) * (each.phase == Phase::kP ? 1 : survey.vp_vs);
        const double time = each.time_s - survey.terms.of(each);
        for (std::size_t i = 0; const double term : {1.0, path, time, path * time, path * path})
          sums[i++] += each.weight * each.weight * term;
      }
      product += sums[3] - (event.counts_from_origin ? 0 : sums[1] * sums[2] / sums[0]);
      squares += sums[4] - (event.counts_from_origin ? 0 : sums[1] * sums[1] / sums[0]);
    }
    if (!(product > 0 && squares > 0 && product * product / squares > most_explained)) continue;
    most_explained = product * product / squares;
    best = {product / squares, doubling};
  }
  return best;
}

std::optional<Section> section_of(const Survey& survey) {
  constexpr double kMaxCrookedness = 0.02;
  std::vector<Point> points = survey.shots();
  if (survey.region.section || points.size() < survey.events.size()) return survey.region.section;
  points.insert(points.end(), survey.points.begin(), survey.points.end());
  const Section section = Section::through(points);
  return section.crookedness(points) <= kMaxCrookedness ? std::optional(section) : std::nullopt;
}

/// Returns the box that the grid must cover, in the model's frame. Under a ground, its z counts from there.
Box extent_of(const Survey& survey, const StartingModel& start, double spacing_m) {
  const Ground* ground = survey.region.ground.get();
  const auto on_grid = [&](const Point& place) -> Point {
    return start.model.in_frame(place) - Point(0, 0, ground != nullptr ? ground->height_at(place) : 0);
  };
  Box known;
  for (const Point& place : survey.points) known.extend(on_grid(place));
  for (const Point& place : survey.shots()) known.extend(on_grid(place));
  // Rays may bend out of the box, and tremors will move as the speeds change.
  Box box(known.min().array() - spacing_m / 2, known.max().array() + spacing_m / 2);
  const double leeway = spacing_m / 2 + 0.05 * known.sizes().maxCoeff();
  for (std::size_t i = 0; i < start.locations.size(); ++i) {
    if (survey.events[i].place || start.locations[i].verdict < Location::Verdict::kAmbiguous) continue;
    const Point place = on_grid(start.locations[i].place);
    box.extend(Box(place.array() - leeway, place.array() + leeway));
  }
  if (ground != nullptr) box.min().z() = std::min(box.min().z(), -longest_offset(survey) / 3);
  // Bounds replace these guesses, but cannot cut off a sensor.
  Box bounds = survey.region.bounds;
  if (ground != nullptr) bounds.min().z() -= box_around(survey.points).max().z();
  for (int axis = start.model.section ? 2 : 0; axis < 3; ++axis) {
    if (std::isfinite(bounds.min()[axis])) box.min()[axis] = std::min(bounds.min()[axis], known.min()[axis]);
    if (std::isfinite(bounds.max()[axis])) box.max()[axis] = std::max(bounds.max()[axis], known.max()[axis]);
  }
  if (ground != nullptr) box.max().z() = 0;
  if (start.model.section) box.min().y() = box.max().y() = 0;
  return box;
}

void lay_grid(const Survey& survey, double spacing_m, StartingModel& start) {
  SpeedModel& model = start.model;
  model.section = section_of(survey);
  const Box box = extent_of(survey, start, spacing_m);
  const Eigen::Array3d least(2, model.section ? 1 : 2, 2);
  const Eigen::Array3d last = (box.max().array() / spacing_m).ceil();
  const Eigen::Array3d counts = (last - (box.min().array() / spacing_m).floor() + 1).max(least);
  if (!(counts.prod() <= SpeedModel::kMaxNodes)) {
    fail(ErrorCode::kBadRequest, "a grid of {} m would have {:.0f} nodes, and may have {}", spacing_m, counts.prod(),
         SpeedModel::kMaxNodes);
  }
  model.grid = {(last - counts + 1) * spacing_m, spacing_m, counts.cast<int>()};
  if (!survey.region.ground) return;
  model.tops_m.resize(model.grid.stride(2));
  for (int column = 0; column < model.tops_m.size(); ++column)
    model.tops_m[column] = survey.region.ground->height_at(model.from_frame(model.grid.point_at(column)));
}

}  // namespace

StartingModel starting_model(const Survey& survey, double spacing_m, const std::vector<Layer>& layers,
                             std::optional<double> guess_m_s, const RunOptions& run) {
  StartingModel start;
  std::optional<Gradient> gradient;
  if (!layers.empty()) {
    start.locations = locate_all(survey.events, survey.medium(LayeredTimes(layers, survey.points, survey.region)), run);
  } else if (survey.region.ground && survey.shots().size() == survey.events.size()) {
    gradient = fit_gradient(survey);
    if (!gradient) start.reason = "the times do not grow with the distance from the shots";
  } else {
    UniformSpeed uniform = fit_uniform_speed(survey, guess_m_s, run);
    start.reason = uniform.reason;
    start.locations = std::move(uniform.locations);
    gradient = {1 / uniform.velocity_m_s};
  }
  if (!start.reason.empty()) return start;
  lay_grid(survey, spacing_m, start);
  SpeedModel& model = start.model;
  model.slowness_s_m.resize(model.grid.size());
  for (int node = 0; node < model.grid.size(); ++node) {
    if (gradient) {
      model.slowness_s_m[node] = gradient->slowness_s_m / (1 - model.grid.point_at(node).z() / gradient->doubling_m);
      continue;
    }
    const double z = model.place_of(node).z();
    const auto below =
        std::find_if(layers.begin() + 1, layers.end(), [&](const Layer& each) { return each.top_z_m < z; });
    model.slowness_s_m[node] = 1 / (below - 1)->speeds_m_s[0];
  }
  return start;
}

}  // namespace skimdex::seismic
