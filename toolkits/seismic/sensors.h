#pragma once

#include <cmath>

#include "base/serial.h"
#include "seismic/table.h"

namespace skimdex::seismic {

/// A position in metres, with z upwards.
struct Position {
  double x = 0;
  double y = 0;
  double z = 0;
  SKIMDEX_FIELDS(x, y, z)

  static Position of(const TableLine& line) {
    return {line.real({"x_m", "x"}), line.real({"y_m", "y"}), line.real({"z_m", "z"})};
  }
};

inline double distance(const Position& a, const Position& b) { return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z); }

/// Returns the station of a SEED id such as BW.UH1..SHZ. Any other name is returned unchanged.
std::string station_of(const std::string& sensor);

/// Returns whether `name` is the sensor's full name, its NETWORK.STATION, or its station.
bool is_named(const std::string& sensor, const std::string& name);

struct Sensors {
  std::vector<std::string> names;
  std::vector<Position> positions;
  SKIMDEX_FIELDS(names, positions)

  /// Reads the names and positions. Returns no sensors if `table.source` is empty.
  static Sensors read(const Table& table);

  /// Returns names for unnamed channels: the sensors in table order, or 0, 1, … if there is no table.
  [[nodiscard]] std::vector<std::string> names_of_channels(std::size_t channels) const;
  /// Returns the index of the most specific name that matches, as in is_named(). Throws if none does.
  [[nodiscard]] std::size_t number_of(const std::string& sensor) const;
};

}  // namespace skimdex::seismic
