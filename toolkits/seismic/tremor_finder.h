#pragma once

#include "seismic/sta_lta.h"

namespace skimdex::seismic {

struct DetectOptions {
  TriggerOptions trigger;
  std::uint64_t min_sensors = 3;
  /// The window starts this long before the tremor. With no `length_s`, it ends equally long after the tremor.
  double before_s = 0;
  std::optional<double> length_s;
  bool keeps_waveforms = true;
  /// The offset to subtract from each sensor's samples.
  std::map<std::string, double> offsets;

  /// Reads the settings. The value of `method_key` is the kind of STA/LTA: "recursive" or "classic".
  static DetectOptions of(pipeline::StepReader& settings, const std::string& method_key);
};

/// Joins overlapping triggers into tremors as ObsPy's coincidence_trigger does, but as soon as no later sample can
/// change them.
class TremorFinder {
 public:
  TremorFinder(DetectOptions options, const RunOptions& run)
      : options_(std::move(options)), run_(run), recording_(run) {}

  /// feed() and finish() return the tremors that have become complete.
  std::vector<EventWindow> feed(Piece&& piece);
  std::vector<EventWindow> finish();

  [[nodiscard]] records::Nanoseconds first_sample() const { return recording_.earliest(); }

  /// Is called for each trigger in time order, including triggers that belong to no tremor.
  std::function<void(const Trigger&)> on_trigger;

 private:
  /// Joins triggers into tremors. All triggers that start before `known` must have ended, and be in `pending_`.
  void join_triggers(records::Nanoseconds known);
  std::vector<EventWindow> advance(records::Nanoseconds settled);
  [[nodiscard]] TimeSpan window_of(const EventWindow& tremor) const;

  DetectOptions options_;
  const RunOptions& run_;
  Recording recording_;
  /// The detector of each of the recording's channels.
  std::vector<StaLta> detectors_;
  std::deque<Trigger> pending_;
  records::Nanoseconds last_off_ = INT64_MIN;
  std::int64_t tremors_ = 0;
  /// The tremors that are waiting for the last samples of their windows.
  std::deque<EventWindow> waiting_;
};

}  // namespace skimdex::seismic
