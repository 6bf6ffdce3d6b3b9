#pragma once

#include <cmath>

#include "base/serial.h"

namespace skimdex::seismic {

/// A position in metres, with z upwards.
struct Position {
  double x = 0;
  double y = 0;
  double z = 0;
  SKIMDEX_FIELDS(x, y, z)
};

inline double distance(const Position& a, const Position& b) { return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z); }

/// Returns the station of a SEED id such as BW.UH1..SHZ. Any other name is returned unchanged.
std::string station_of(const std::string& sensor);

/// Returns whether `name` is the sensor's full name, its NETWORK.STATION, or its station.
bool is_named(const std::string& sensor, const std::string& name);

struct Sensors {
  std::vector<std::string> names;
  /// A position is NaN if the station has moved, and it is not known which place holds.
  std::vector<Position> positions;
  SKIMDEX_FIELDS(names, positions)

  /// Returns names for unnamed channels: the sensors in table order, or 0, 1, … if there is no table.
  [[nodiscard]] std::vector<std::string> names_of_channels(std::size_t channels) const;
  /// Returns the index of the most specific name that matches, as in is_named(), or else of a longer name of the same
  /// station. Throws if that leaves several places.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& sensor) const;
  /// Does what find() does, but throws if no name matches.
  [[nodiscard]] std::size_t number_of(const std::string& sensor) const;
};

}  // namespace skimdex::seismic
