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

/// The sum of the last values. It never subtracts, so a strong tremor leaves no rounding error behind.
class SlidingSum {
 public:
  explicit SlidingSum(std::size_t count = 0) : values_(count + 1, 0) {}

  double next(double value) {
    values_[at_++] = value;
    recent_ += value;
    const double sum = recent_ + values_[at_];
    if (at_ + 1 == values_.size()) turn();
    return sum;
  }

 private:
  void turn() {
    for (std::size_t i = at_; i-- > 0;) values_[i] += values_[i + 1];
    at_ = 0;
    recent_ = 0;
  }

  /// Before `at_`, the values of this round. From there on, the last round's sums to its end.
  Buffer<double> values_;
  std::size_t at_ = 0;
  double recent_ = 0;
};

/// Finds one sensor's triggers. After a gap or NaN it starts afresh.
class StaLta {
 public:
  StaLta(const TriggerOptions& options, std::string sensor, double offset)
      : options_(options), sensor_(std::move(sensor)), offset_(offset) {}

  /// Gives up to kLanes detectors with the same options the fresh stretches of their channels.
  static void feed(std::span<StaLta> detectors, std::span<const Recording::Channel> channels);
  /// The run has ended.
  void close();
  [[nodiscard]] std::optional<Nanoseconds> on_since() const;
  [[nodiscard]] bool has_warmed_up() const { return has_warmed_up_; }
  std::vector<Trigger> take_triggers() { return std::exchange(triggers_, {}); }

 private:
  void restart();
  /// The next samples that can go through the kernel at once. None if the channel has no more.
  std::span<const double> next_round(const Recording::Channel& channel);
  void load(LaneState& state, std::size_t lane) const;
  void end_round(const LaneState& state, std::size_t lane, std::span<const LaneSample> samples);
  void judge(std::int64_t index, double ratio);
  void end_trigger(std::int64_t last);

  TriggerOptions options_;
  std::string sensor_;
  double offset_;
  /// With no samples. Its `first` is the next one's.
  Stretch grid_;
  std::size_t stretches_left_ = 0;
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
  double peak_ratio_ = 0;
  std::vector<Trigger> triggers_;
};

}  // namespace skimdex::seismic
