#include "seismic/sensors.h"

#include <set>

#include "base/fail.h"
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

std::optional<std::size_t> Sensors::find(const std::string& sensor) const {
  const std::vector<std::string> own = names_for(sensor);
  std::vector<std::size_t> matches;
  for (const std::string& name : own) {
    const auto found = std::ranges::find(names, name);
    if (found != names.end() && matches.empty()) matches.push_back(found - names.begin());
  }
  if (matches.empty()) {
    const std::string& wanted = own.size() > 1 && !sensor.starts_with('.') ? own[1] : own.back();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_named(std::ranges::count(names[i], '.') == 1 ? names[i] + ".." : names[i], wanted)) matches.push_back(i);
    }
    // A station's own row stands for its channels.
    const auto is_channel = [&](std::size_t i) { return std::ranges::count(names[i], '.') == 3; };
    if (!std::ranges::all_of(matches, is_channel)) std::erase_if(matches, is_channel);
  }
  if (matches.empty()) return std::nullopt;
  for (const std::size_t i : matches) {
    if (std::isnan(positions[i].z))
      fail(ErrorCode::kBadRequest, "the station {} has moved; give only the epoch of these events", names[i]);
    if (distance(positions[i], positions[matches[0]]) > 0)
      fail(ErrorCode::kBadRequest, "the sensor {} may be {} or {}", sensor, names[matches[0]], names[i]);
  }
  return matches[0];
}

std::size_t Sensors::number_of(const std::string& sensor) const {
  if (const std::optional<std::size_t> number = find(sensor)) return *number;
  fail(ErrorCode::kBadRequest, "the sensor {} has no position{}", sensor, suggest(sensor, names));
}

}  // namespace skimdex::seismic
