#pragma once

#include "seismic/sensors.h"

namespace skimdex::seismic {

struct TimeDifference {
  /// `a` and `b` are indices into Sensors. The lag is the arrival time at `b` minus that at `a`.
  std::size_t a = 0;
  std::size_t b = 0;
  double lag_s = 0;
  /// The time at which `a` triggered, if known.
  std::optional<records::Nanoseconds> onset;
};

struct Arrival {
  std::size_t sensor = 0;
  /// The time since the event's earliest arrival.
  double time_s = 0;
};

/// The measurements of one tremor or shot.
struct Observations {
  std::int64_t event = 0;
  std::vector<TimeDifference> differences;
  std::vector<Arrival> arrivals;
  /// The absolute time of the earliest arrival, if any difference has an onset.
  std::optional<records::Nanoseconds> first_arrival;

  /// Fits `arrivals` and `first_arrival` to the differences, rejecting outliers. Differences share the errors of their
  /// sensors, so only arrivals can be treated as independent. If the pairs do not connect all sensors, only the largest
  /// connected group is used.
  void find_arrivals();
};

/// Reads the output of `seismic tdoa`, and returns it sorted by event. Rows with no lag are skipped.
std::vector<Observations> read_observations(const std::vector<std::string>& tables, const tables::TableOptions& options,
                                            const Sensors& sensors);

}  // namespace skimdex::seismic
