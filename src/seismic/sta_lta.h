#pragma once

#include "seismic/band_pass.h"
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
  void turn();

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

  void feed(const Stretch& stretch);
  /// The run has ended.
  void close();
  [[nodiscard]] std::optional<Nanoseconds> on_since() const;
  [[nodiscard]] bool has_warmed_up() const { return has_warmed_up_; }
  std::vector<Trigger> take_triggers() { return std::exchange(triggers_, {}); }

 private:
  void restart();
  template <bool kIsClassic, bool kIsFiltered>
  void scan(std::span<const double> samples);
  void judge(std::int64_t index, double ratio);
  void end_trigger(std::int64_t last);

  TriggerOptions options_;
  std::string sensor_;
  double offset_;
  /// With no samples. Its `first` is the next one's.
  Stretch grid_;
  bool is_running_ = false;
  bool has_warmed_up_ = false;
  std::int64_t samples_seen_ = 0;
  std::int64_t short_samples_ = 0;
  std::int64_t long_samples_ = 0;
  std::optional<BandPass> filter_;
  double short_mean_ = 0;
  double long_mean_ = 0;
  SlidingSum short_sum_;
  SlidingSum long_sum_;
  std::optional<std::int64_t> on_index_;
  double peak_ratio_ = 0;
  std::vector<Trigger> triggers_;
};

}  // namespace skimdex::seismic
