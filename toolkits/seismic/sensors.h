#pragma once

#include <cmath>

#include "base/serial.h"
#include "seismic/table.h"

namespace skimdex::seismic {

/// In metres, with z upwards.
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

/// The station of a SEED id such as BW.UH1..SHZ, and any other name itself.
std::string station_of(const std::string& sensor);

/// By its whole name, or the network and station, or the station.
bool is_named(const std::string& sensor, const std::string& name);

struct Sensors {
  std::vector<std::string> names;
  std::vector<Position> positions;
  SKIMDEX_FIELDS(names, positions)

  /// None if `source` is empty.
  static Sensors read(const Table& table);

  /// For channels that have only an order: the table's rows, or with no table 0, 1, …
  [[nodiscard]] std::vector<std::string> names_of_channels(std::size_t channels) const;
  /// By the longest such name. Throws if it has no position.
  [[nodiscard]] std::size_t number_of(const std::string& sensor) const;
};

}  // namespace skimdex::seismic
