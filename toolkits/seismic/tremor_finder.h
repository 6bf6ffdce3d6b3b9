#pragma once

#include "seismic/sta_lta.h"

namespace skimdex::seismic {

struct DetectOptions {
  TriggerOptions trigger;
  std::uint64_t min_sensors = 3;
  /// The window starts so long before the tremor. With no length, it ends as long after it.
  double before_s = 0;
  std::optional<double> length_s;
  bool keeps_waveforms = true;
  /// By sensor: what is taken off its samples.
  std::map<std::string, double> offsets;

  /// `method_key` names the kind of STA/LTA.
  static DetectOptions of(StepReader& settings, const std::string& method_key);
};

/// Joins overlapping triggers into tremors as ObsPy's coincidence_trigger does, but as soon as no later sample can
/// change them.
class TremorFinder {
 public:
  TremorFinder(DetectOptions options, const RunOptions& run)
      : options_(std::move(options)), run_(run), recording_(run) {}

  /// Both return the tremors that are now whole.
  std::vector<Scene> feed(Piece&& piece);
  std::vector<Scene> finish();

  [[nodiscard]] Nanoseconds first_sample() const { return recording_.earliest(); }

  /// Learns of each trigger in the order of time, also of those in no tremor.
  std::function<void(const Trigger&)> on_trigger;

 private:
  /// All triggers that start before `known` have ended, and are in `pending_`.
  void join_triggers(Nanoseconds known);
  std::vector<Scene> advance(Nanoseconds settled);
  [[nodiscard]] Span window_of(const Scene& tremor) const;

  DetectOptions options_;
  const RunOptions& run_;
  Recording recording_;
  /// In step with the recording's channels.
  std::vector<StaLta> detectors_;
  std::deque<Trigger> pending_;
  Nanoseconds last_off_ = INT64_MIN;
  std::int64_t tremors_ = 0;
  /// For the end of their windows.
  std::deque<Scene> waiting_;
};

}  // namespace skimdex::seismic
