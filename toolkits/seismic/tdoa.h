#pragma once

#include "seismic/band_pass.h"
#include "seismic/pair_choice.h"

namespace skimdex::seismic {

struct TdoaOptions {
  PairChoice pairs;
  Sensors sensors;
  std::optional<double> max_lag_s;
  std::optional<double> velocity_m_s;
  std::optional<Band> band;
  bool takes_magnitude = false;
  double min_coefficient = 0;
  bool keeps_sequences = false;
  SKIMDEX_FIELDS(pairs, sensors, max_lag_s, velocity_m_s, band, takes_magnitude, min_coefficient, keeps_sequences)

  static TdoaOptions of(pipeline::StepReader& settings, const std::string& pairs_key, Sensors sensors);
};

struct Measurement {
  enum class Problem : std::uint8_t { kNone, kNoData, kGap, kFlat, kApart, kAtEdge, kNoPeak, kWeak };

  /// `a` and `b` are indices into the window's traces.
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  Problem problem = Problem::kNone;
  /// The index of the trace that has the problem, if the problem concerns a single trace.
  std::uint32_t bad_trace = 0;
  /// The arrival time at `b` minus that at `a`. It is set only if there is no problem.
  std::optional<double> lag_s;
  /// The correlation coefficient at the sample of the peak.
  std::optional<double> coefficient;
  double first_lag_s = 0;
  Buffer<float> sequence;
  SKIMDEX_FIELDS(a, b, problem, bad_trace, lag_s, coefficient, first_lag_s, sequence)

  /// Describes the problem, or returns an empty string if there is none.
  [[nodiscard]] std::string reason(const EventWindow& window) const;
};

using Measurements = std::vector<Measurement>;

/// Measures each pair's lag. Throws ErrorCode::kBadRequest for unequal rates, too few sensors or an unknown name.
Measurements measure(const EventWindow& window, const TdoaOptions& options, const RunOptions& run);

/// The task that is sent to a Dask worker, which replies with the Measurements of each window.
struct TdoaWork {
  TdoaOptions options;
  std::vector<EventWindow> windows;
  SKIMDEX_FIELDS(options, windows)
};

}  // namespace skimdex::seismic
