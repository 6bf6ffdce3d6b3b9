#pragma once

#include <algorithm>
#include <cmath>

#include "base/serial.h"
#include "records/event_time.h"

namespace skimdex::seismic {

/// As Trace::start, this means that the trace starts where its sensor's previous trace ended.
inline constexpr records::Nanoseconds kFollowsOn = INT64_MIN;
inline constexpr std::int64_t kMaxWindowSamples = 100'000'000;

inline double seconds_of(records::Nanoseconds time) { return static_cast<double>(time) / 1e9; }
inline records::Nanoseconds nanoseconds_of(double seconds) { return std::llround(seconds * 1e9); }

/// Evenly spaced samples of one sensor. NaN marks a missing sample. An empty trace only declares the sensor.
struct Trace {
  std::string sensor;
  records::Nanoseconds start = kFollowsOn;
  double rate_hz = 0;
  Buffer<double> samples;
  SKIMDEX_FIELDS(sensor, start, rate_hz, samples)

  [[nodiscard]] records::Nanoseconds end() const {
    return start + nanoseconds_of(static_cast<double>(samples.size()) / rate_hz);
  }
};

/// A part of a recording. Pieces arrive in the order of their earliest samples.
struct Piece {
  /// The event number, which all pieces of one event share. A line of pairs or a ROOT entry is one event.
  std::int64_t event = 0;
  std::optional<records::Nanoseconds> event_time;
  std::vector<Trace> traces;
  /// The start time of a kFollowsOn trace whose sensor has no previous trace.
  records::Nanoseconds first_time = 0;
  SKIMDEX_FIELDS(event, event_time, traces)
};

struct Trigger {
  records::Nanoseconds on = 0;
  /// The time of the last sample at which the trigger is still on.
  records::Nanoseconds off = 0;
  std::string sensor;
  double peak_ratio = 0;
  /// The number of the first tremor that has this trigger, or 0. Only TremorFinder::on_trigger sees it.
  std::int64_t tremor = 0;
  SKIMDEX_FIELDS(on, off, sensor, peak_ratio)
};

/// The waveforms of one event, with one trace for each sensor.
struct EventWindow {
  std::int64_t event = 0;
  records::Nanoseconds time = 0;
  std::vector<Trace> traces;
  /// The triggers of a detected tremor, earliest first.
  std::vector<Trigger> triggers;
  SKIMDEX_FIELDS(event, time, traces, triggers)

  [[nodiscard]] std::optional<records::Nanoseconds> onset_of(const Trace& trace) const {
    const auto trigger = std::ranges::find(triggers, trace.sensor, &Trigger::sensor);
    return trigger == triggers.end() ? std::nullopt : std::optional(trigger->on);
  }
  [[nodiscard]] records::Nanoseconds duration() const {
    return std::ranges::max(triggers, {}, &Trigger::off).off - time;
  }
  [[nodiscard]] double peak_ratio() const { return std::ranges::max(triggers, {}, &Trigger::peak_ratio).peak_ratio; }
};

struct TimeSpan {
  records::Nanoseconds start = 0;
  records::Nanoseconds end = 0;
};

}  // namespace skimdex::seismic
