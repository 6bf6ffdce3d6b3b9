#pragma once

#include "seismic/kernels.h"
#include "seismic/recording.h"

namespace skimdex::seismic {

struct TriggerOptions {
  bool is_classic = false;
  std::optional<Band> band;
  double sta_s = 0.5;
  double lta_s = 10;
  double on = 3.5;
  double off = 1;
};

/// The sum of the last `count` values. It never subtracts, so a strong tremor leaves no rounding error behind.
class SlidingSum {
 public:
  explicit SlidingSum(std::size_t count = 0) : values_(count + 1, 0) {}

  double next(double value) {
    values_[at_++] = value;
    recent_ += value;
    const double sum = recent_ + values_[at_];
    if (at_ + 1 == values_.size()) wrap_around();
    return sum;
  }

 private:
  void wrap_around() {
    for (std::size_t i = at_; i-- > 0;) values_[i] += values_[i + 1];
    at_ = 0;
    recent_ = 0;
  }

  /// Elements before `at_` are this cycle's values. The others are suffix sums of the previous cycle.
  Buffer<double> values_;
  std::size_t at_ = 0;
  double recent_ = 0;
};

/// Finds one sensor's triggers by the ratio of short-term to long-term average. It restarts after a gap or NaN.
class StaLta {
 public:
  StaLta(const TriggerOptions& options, std::string sensor, double offset)
      : options_(options), sensor_(std::move(sensor)), offset_(offset) {}

  /// Feeds each detector the new segments of its channel. There may be up to kLanes detectors, with equal options.
  static void feed(std::span<StaLta> detectors, std::span<const Recording::Channel> channels);
  /// Ends any open trigger, because the gapless series of samples has ended.
  void close();
  [[nodiscard]] std::optional<records::Nanoseconds> on_since() const;
  [[nodiscard]] bool has_warmed_up() const { return has_warmed_up_; }
  std::vector<Trigger> take_triggers() { return std::exchange(triggers_, {}); }

 private:
  void restart();
  /// Returns the next samples for one call of the kernel, or an empty span if the channel has no more.
  std::span<const double> next_round(const Recording::Channel& channel);
  void load(LaneState& state, std::size_t lane) const;
  void end_round(const LaneState& state, std::size_t lane, std::span<const LaneSample> samples);
  void update_trigger(std::int64_t index, double ratio);
  void end_trigger(std::int64_t last);

  TriggerOptions options_;
  std::string sensor_;
  double offset_;
  /// The current time grid, with no samples. Its `first` is the index of the next sample to process.
  TraceSegment grid_;
  std::size_t segments_left_ = 0;
  std::span<const double> rest_;
  bool is_running_ = false;
  bool has_warmed_up_ = false;
  std::int64_t samples_seen_ = 0;
  std::int64_t short_samples_ = 0;
  std::int64_t long_samples_ = 0;
  BandPass filter_;
  double short_mean_ = 0;
  double long_mean_ = 0;
  SlidingSum short_sum_;
  SlidingSum long_sum_;
  std::optional<std::int64_t> on_index_;
  records::Nanoseconds on_time_ = 0;
  double peak_ratio_ = 0;
  std::vector<Trigger> triggers_;
};

}  // namespace skimdex::seismic
