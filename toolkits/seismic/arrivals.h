#pragma once

#include "records/event_time.h"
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

enum class Phase : std::uint8_t { kP, kS };

inline std::string_view name_of(Phase phase) { return phase == Phase::kP ? "P" : "S"; }

struct Arrival {
  std::size_t sensor = 0;
  /// The time since the event's earliest arrival, or since its origin if that is known.
  double time_s = 0;
  Phase phase = Phase::kP;
  /// It is inversely proportional to the arrival's error, and at most 1. An arrival of weight 0 is only predicted.
  double weight = 1;
  /// The name under which it was picked, such as a SEED id. It is empty for an arrival that comes from lags.
  std::string channel;
};

/// The measurements of one tremor or shot.
struct Observations {
  std::string event;
  std::vector<TimeDifference> differences;
  std::vector<Arrival> arrivals;
  /// The absolute time of the earliest arrival, if it is known.
  std::optional<records::Nanoseconds> first_arrival;
  /// Is true if the arrivals' times are travel times.
  bool counts_from_origin = false;
  /// The place of a shot.
  std::optional<Position> place;

  /// Fits `arrivals` and `first_arrival` to the differences, rejecting outliers. Differences share the errors of their
  /// sensors, so only arrivals can be treated as independent. If the pairs do not connect all sensors, only the largest
  /// connected group is used.
  void find_arrivals();
};

}  // namespace skimdex::seismic
