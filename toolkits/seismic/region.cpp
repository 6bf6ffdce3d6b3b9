#include "seismic/region.h"

#include "base/text.h"
#include "seismic/settings.h"
#include "seismic/station_files.h"

namespace skimdex::seismic {
namespace {

/// Narrows `bounds` by a text such as "z=-500:0", in which one of the two numbers may be missing.
void narrow(Box& bounds, std::string text) {
  std::erase(text, ' ');
  const std::size_t axis = std::string_view("xyz").find(lower_case(text)[0]);
  const std::size_t colon = text.find(':');
  const auto limit = [](const std::string& part, double absent) {
    return part.empty() ? absent : real_in(part).value_or(NAN);
  };
  if (axis != std::string_view::npos && text.find('=') == 1 && colon != std::string::npos) {
    const double low = limit(text.substr(2, colon - 2), -HUGE_VAL);
    const double high = limit(text.substr(colon + 1), HUGE_VAL);
    bounds.min()[static_cast<int>(axis)] = low;
    bounds.max()[static_cast<int>(axis)] = high;
    if (low < high) return;
  }
  fail(ErrorCode::kBadRequest, "bounds takes ranges in metres, low to high, such as x=0:400,z=-900:, and not '{}'",
       text);
}

Ground ground_of_table(const Table& table, const Projection& projection) {
  std::vector<Position> places;
  bool are_in_degrees = false;
  read_table(table, [&](const TableLine& line) {
    are_in_degrees = is_in_degrees(line);
    places.push_back(position_of(line));
  });
  if (are_in_degrees) projection.to_metres(places);
  return Ground(points_of(places));
}

/// Returns whether a shot lies too high above the sensors' surface to be on the same hillside.
bool is_aloft(const Point& shot, const Ground& ground, const std::vector<Point>& sensors) {
  const double above = shot.z() - ground.height_at(shot);
  return above > 0.05 * box_around(sensors).sizes().norm() &&
         std::ranges::any_of(sensors, [&](const Point& each) { return (each - shot).head<2>().norm() < above; });
}

void choose_ground(Region& region, pipeline::StepReader& settings, const std::vector<Point>& sensors,
                   const std::vector<Point>& shots, const Projection& projection) {
  const std::string choice = settings.text("ground");
  if (choice == "none" || sensors.empty()) return;
  region.is_ground_assumed = choice.empty() || choice == "auto";
  if (region.is_ground_assumed || choice == "sensors") {
    const Ground ground = Ground::through(sensors);
    const auto is_too_high = [&](const Point& shot) { return is_aloft(shot, ground, sensors); };
    if (!region.is_ground_assumed || (Ground::carries(sensors) && std::ranges::none_of(shots, is_too_high)))
      region.ground = std::make_shared<Ground>(ground.raised_to(shots));
    return;
  }
  const Ground ground = real_in(choice) ? Ground({Point(0, 0, *real_setting(settings, "ground"))})
                                        : ground_of_table(table_setting(settings, "ground"), projection);
  std::vector<Point> points = sensors;
  points.insert(points.end(), shots.begin(), shots.end());
  // A map of heights is coarse, so a sensor may stand a little above it.
  const double tolerance_m = 0.02 * box_around(points).sizes().norm();
  for (const Point& point : points) {
    if (const double above = point.z() - ground.height_at(point); above > tolerance_m) {
      fail(ErrorCode::kBadRequest, "the sensor or shot at ({:.7g}, {:.7g}, {:.7g}) is {:.3g} m above the ground",
           point.x(), point.y(), point.z(), above);
    }
  }
  region.ground = std::make_shared<Ground>(real_in(choice) ? ground : ground.raised_to(points));
}

}  // namespace

Region Region::of(pipeline::StepReader& settings, const std::vector<Point>& sensors, const std::vector<Point>& shots,
                  const Projection& projection) {
  constexpr double kMaxCrookedness = 0.1;
  Region region;
  for (const std::string& range : settings.list("bounds")) narrow(region.bounds, range);
  choose_ground(region, settings, sensors, shots, projection);
  region.z_m = real_setting(settings, "z");
  if (settings.flag("line")) {
    std::vector<Point> points = sensors;
    points.insert(points.end(), shots.begin(), shots.end());
    region.section = Section::through(points);
    if (region.section->crookedness(points) > kMaxCrookedness)
      fail(ErrorCode::kBadRequest, "the sensors are no line: some lie off it by over a tenth of its length");
  }
  return region;
}

Point Region::clamped(Point point) const {
  if (section) {
    Point flat = section->flattened(point);
    for (const int axis : {0, 1}) {
      if (std::abs(section->direction[axis]) < 1e-6) continue;
      const double a = (bounds.min()[axis] - section->origin[axis]) / section->direction[axis];
      const double b = (bounds.max()[axis] - section->origin[axis]) / section->direction[axis];
      flat.x() = std::clamp(flat.x(), std::min(a, b), std::max(a, b));
    }
    point = section->restored(flat);
  } else {
    point.head<2>() = point.head<2>().cwiseMax(bounds.min().head<2>()).cwiseMin(bounds.max().head<2>());
  }
  if (z_m) return {point.x(), point.y(), *z_m};
  point.z() = std::min(std::max(point.z(), bounds.min().z()), bounds.max().z());
  if (ground && (point.z() > ground->lowest() || std::isfinite(depth_m))) {
    const double height = ground->height_at(point);
    point.z() = std::clamp(point.z(), height - depth_m, height);
  }
  return point;
}

std::vector<Point> Region::directions() const {
  std::vector<Point> all;
  all.emplace_back(section ? section->direction : Point::UnitX());
  if (!section) all.emplace_back(Point::UnitY());
  if (!z_m) all.emplace_back(Point::UnitZ());
  return all;
}

}  // namespace skimdex::seismic
