#pragma once

#include "seismic/sensors.h"

namespace skimdex::seismic {

struct Difference {
  /// Numbers of sensors.
  std::size_t a = 0;
  std::size_t b = 0;
  double lag_s = 0;
  /// When `a` triggered, if that is known.
  std::optional<Nanoseconds> onset;
};

struct Arrival {
  std::size_t sensor = 0;
  /// After the earliest.
  double time_s = 0;
};

/// What has been measured of one tremor or shot.
struct Observations {
  std::int64_t event = 0;
  std::vector<Difference> differences;
  std::vector<Arrival> arrivals;
  /// When the earliest arrival was, if onsets tell.
  std::optional<Nanoseconds> first_arrival;

  /// Fills in the rest from the differences, of which it leaves out those that contradict the others. Differences share
  /// the errors of their sensors, so only arrivals can be taken as independent. Of sensors that no chain of pairs
  /// joins, the largest group counts.
  void find_arrivals();
};

/// From the rows of `seismic tdoa`, in the order of their events. Rows with no lag are passed over.
std::vector<Observations> read_observations(const std::vector<std::string>& tables, const TableOptions& options,
                                            const Sensors& sensors);

}  // namespace skimdex::seismic
