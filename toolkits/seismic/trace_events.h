// Converts traces to and from the fields of a pipeline's event or a ROOT entry.
#pragma once

#include "pipeline/batch_source.h"
#include "seismic/sensors.h"
#include "seismic/settings.h"

namespace skimdex::seismic {

/// The settings that say how to read traces from an input that does not describe itself.
struct TraceLayout {
  /// Globs that select the fields that hold samples, or the sensors.
  std::vector<std::string> branches;
  std::optional<double> rate_hz;
  /// The names of the channels of raw input, which has interleaved 16-bit samples.
  std::vector<std::string> channels;
  std::optional<records::Nanoseconds> first_time;
  /// Set if the source may skip pieces, so that each piece needs its own start time.
  bool needs_starts = false;

  /// Reads the settings. `sensors` gives the names of the channels.
  static TraceLayout of(pipeline::StepReader& settings, const Sensors& sensors);

  [[nodiscard]] std::vector<pipeline::FieldNeed> needs() const;
  [[nodiscard]] std::size_t frame_bytes() const { return channels.size() * sizeof(std::int16_t); }
  /// Splits raw frames into one trace for each channel. A frame holds one sample of each channel.
  [[nodiscard]] std::vector<Trace> traces_in(std::string_view frames, const RunOptions& run) const;
  /// Returns an event's traces. `number` is used if it has no field `event`. Throws ErrorCode::kDamaged if malformed.
  [[nodiscard]] Piece piece_of(const records::EventBatch& batch, std::uint32_t row, std::int64_t number,
                               const RunOptions& run) const;
  /// Keeps the traces whose sensors match `branches`. It is meant for traces that do not come from fields.
  void keep_chosen(std::vector<Trace>& traces) const;
};

/// Returns an event with the window's summary fields and waveforms, in the form that piece_of() reads.
Event event_of(const EventWindow& window);

}  // namespace skimdex::seismic
