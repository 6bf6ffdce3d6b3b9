#include "seismic/sensors.h"

#include "base/text.h"

namespace skimdex::seismic {
namespace {

/// The name, and for a SEED id then its network with its station, and its station.
std::vector<std::string> names_for(const std::string& sensor, char dot) {
  if (std::ranges::count(sensor, dot) != 3) return {sensor};
  const std::size_t first = sensor.find(dot);
  const std::size_t second = sensor.find(dot, first + 1);
  return {sensor, sensor.substr(0, second), sensor.substr(first + 1, second - first - 1)};
}

}  // namespace

std::string station_of(const std::string& sensor) { return names_for(branch_form(sensor), '_').back(); }

std::string branch_form(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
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
  for (const std::string& name : names_for(sensor, '.')) {
    if (const auto found = std::ranges::find(names, name); found != names.end()) return found - names.begin();
  }
  for (const std::string& name : names_for(sensor, '_')) {
    if (std::ranges::count(names, name, branch_form) == 1)
      return std::ranges::find(names, name, branch_form) - names.begin();
  }
  fail(ErrorCode::kBadRequest, "the sensor {} has no position{}", sensor, suggest(sensor, names));
}

}  // namespace skimdex::seismic
