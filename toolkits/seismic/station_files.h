// Reads the places of sensors: from a table, from hypoDD's list of stations, or through ObsPy.
#pragma once

#include "seismic/projection.h"
#include "seismic/table.h"
#include "seismic/traces.h"

namespace skimdex::seismic {

/// Returns whether the row gives its place by latitude and longitude alone.
bool is_in_degrees(const TableLine& line);
/// Returns the row's place, in metres or in degrees.
Position position_of(const TableLine& line);

struct Stations {
  Sensors sensors;
  bool are_in_degrees = false;
};

/// Reads the stations of `file`. Of an inventory, only the epochs that overlap `span` count.
Stations read_stations(const Table& file, std::optional<TimeSpan> span, PythonHelper& python);
/// Reads the stations of the setting `sensors`, or returns none if it is absent.
Stations read_stations(pipeline::StepReader& settings);
/// Reads the same, and projects them to metres if they are in degrees.
Sensors read_sensors(pipeline::StepReader& settings, const RunOptions& run);

}  // namespace skimdex::seismic
