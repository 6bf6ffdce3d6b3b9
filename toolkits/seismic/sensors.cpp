#include "seismic/sensors.h"

#include <set>

#include "base/text.h"

namespace skimdex::seismic {
namespace {

/// Returns the sensor's full name, followed for a SEED id by NETWORK.STATION and STATION.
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

Sensors Sensors::read(const Table& table) {
  Sensors sensors;
  if (table.source.empty()) return sensors;
  read_table(table, [&](const TableLine& line) {
    const std::string name = line.text({"sensor", "name", "station", "id"});
    if (std::ranges::count(sensors.names, name) > 0) line.refuse(fmt::format("the sensor {} stands twice", name));
    sensors.names.push_back(name);
    sensors.positions.push_back(Position::of(line));
  });
  return sensors;
}

std::vector<std::string> Sensors::names_of_channels(std::size_t channels) const {
  const auto numbers_from = [&](std::size_t first) {
    std::vector<std::string> numbers(channels);
    for (std::size_t i = 0; i < channels; ++i) numbers[i] = std::to_string(first + i);
    return numbers;
  };
  if (names.empty()) return numbers_from(0);
  if (names.size() != channels)
    fail(ErrorCode::kBadRequest, "there are {} channels, and positions of {} sensors", channels, names.size());
  const std::set known(names.begin(), names.end());
  for (const std::vector<std::string>& numbers : {numbers_from(0), numbers_from(1)}) {
    if (numbers != names && std::set(numbers.begin(), numbers.end()) == known) {
      fail(ErrorCode::kBadRequest,
           "channels go by the rows of the sensors' table, which are numbered in another order; sort them, or if the "
           "rows are right, give names such as S1");
    }
  }
  return names;
}

std::size_t Sensors::number_of(const std::string& sensor) const {
  for (const std::string& name : names_for(sensor)) {
    if (const auto found = std::ranges::find(names, name); found != names.end()) return found - names.begin();
  }
  fail(ErrorCode::kBadRequest, "the sensor {} has no position{}", sensor, suggest(sensor, names));
}

}  // namespace skimdex::seismic
