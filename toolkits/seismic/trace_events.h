// Traces as the fields of a pipeline's event or a ROOT entry.
#pragma once

#include "pipeline/batch_source.h"
#include "seismic/sensors.h"
#include "seismic/settings.h"

namespace skimdex::seismic {

/// What an input may not say of itself.
struct TraceLayout {
  /// Globs of the fields that hold samples, or of the sensors.
  std::vector<std::string> branches;
  std::optional<double> rate_hz;
  /// Of interleaved 16-bit samples.
  std::vector<std::string> channels;
  std::optional<Nanoseconds> first_time;
  /// Where pieces of one recording may be left out, none can take its time from the last.
  bool needs_starts = false;

  /// `sensors` name the channels.
  static TraceLayout of(StepReader& settings, const Sensors& sensors);

  [[nodiscard]] std::vector<FieldNeed> needs() const;
  [[nodiscard]] std::size_t frame_bytes() const { return channels.size() * sizeof(std::int16_t); }
  /// From whole frames.
  [[nodiscard]] std::vector<Trace> traces_in(std::string_view frames, const RunOptions& run) const;
  /// Throws ErrorCode::kDamaged. `number` stands in for a field `event`.
  [[nodiscard]] Piece piece_of(const EventBatch& batch, std::uint32_t row, std::int64_t number,
                               const RunOptions& run) const;
  /// For traces that come from no fields: keeps those whose sensors `branches` match.
  void keep_chosen(std::vector<Trace>& traces) const;
};

/// With its tags and its waveforms, in the form that piece_of() reads.
Event event_of(const Scene& scene);

}  // namespace skimdex::seismic
