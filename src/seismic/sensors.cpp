#include "seismic/sensors.h"

#include "base/text.h"

namespace skimdex::seismic {
namespace {

/// The name, and for a SEED id then its network with its station, and its station.
std::vector<std::string> names_for(const std::string& sensor) {
  if (std::ranges::count(sensor, '.') != 3) return {sensor};
  const std::size_t first = sensor.find('.');
  const std::size_t second = sensor.find('.', first + 1);
  return {sensor, sensor.substr(0, second), sensor.substr(first + 1, second - first - 1)};
}

}  // namespace

std::string station_of(const std::string& sensor) { return names_for(sensor).back(); }

bool is_named(const std::string& sensor, const std::string& name) {
  return std::ranges::count(names_for(sensor), name) > 0;
}

Sensors Sensors::read(const std::string& source) {
  Sensors sensors;
  if (source.empty()) return sensors;
  read_table(source, [&](const TableLine& line) {
    const std::string name = line.text({"sensor", "name", "station", "id"});
    if (std::ranges::count(sensors.names, name) > 0) line.refuse(fmt::format("the sensor {} stands twice", name));
    sensors.names.push_back(name);
    sensors.positions.push_back(Position::of(line));
  });
  return sensors;
}

std::size_t Sensors::number_of(const std::string& sensor) const {
  for (const std::string& name : names_for(sensor)) {
    if (const auto found = std::ranges::find(names, name); found != names.end()) return found - names.begin();
  }
  fail(ErrorCode::kBadRequest, "the sensor {} has no position{}", sensor, suggest(sensor, names));
}

}  // namespace skimdex::seismic
