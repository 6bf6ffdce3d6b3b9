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

  static TdoaOptions of(StepReader& settings, const std::string& pairs_key, Sensors sensors);
};

struct Measurement {
  enum class Doubt : std::uint8_t { kNone, kNoData, kGap, kFlat, kApart, kAtEdge, kNoPeak, kWeak };

  /// Places among the scene's traces.
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  Doubt doubt = Doubt::kNone;
  /// The trace that the doubt is about, if it is about one.
  std::uint32_t culprit = 0;
  /// Only with no doubt.
  std::optional<double> lag_s;
  /// At the peak's sample.
  std::optional<double> coefficient;
  double first_lag_s = 0;
  Buffer<float> sequence;
  SKIMDEX_FIELDS(a, b, doubt, culprit, lag_s, coefficient, first_lag_s, sequence)

  /// Empty with no doubt.
  [[nodiscard]] std::string reason(const Scene& scene) const;
};

using Measurements = std::vector<Measurement>;

/// Throws ErrorCode::kBadRequest for unequal rates, too few sensors, or a name that is missing.
Measurements measure(const Scene& scene, const TdoaOptions& options, const RunOptions& run);

/// What a farm's worker is sent. It answers with the Measurements of each scene.
struct TdoaWork {
  TdoaOptions options;
  std::vector<Scene> scenes;
  SKIMDEX_FIELDS(options, scenes)
};

}  // namespace skimdex::seismic
