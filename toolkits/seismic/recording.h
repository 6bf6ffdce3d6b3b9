#pragma once

#include <deque>

#include "seismic/traces.h"
#include "skimdex/run_options.h"

namespace skimdex::seismic {

/// Samples on the grid of an unbroken run, so that their times do not depend on how it was cut into pieces.
struct Stretch {
  Nanoseconds origin = 0;
  double rate_hz = 0;
  std::int64_t first = 0;
  Buffer<double> samples;

  [[nodiscard]] Nanoseconds time_at(std::int64_t index) const {
    return origin + nanoseconds_of(static_cast<double>(index) / rate_hz);
  }
  /// The earlier of two that are as near.
  [[nodiscard]] std::int64_t index_near(Nanoseconds time) const {
    return static_cast<std::int64_t>(std::ceil(seconds_of(time - origin) * rate_hz - 0.500001));
  }
  [[nodiscard]] std::int64_t end() const { return first + static_cast<std::int64_t>(samples.size()); }
};

/// For each span, the earliest start among those that it overlaps, directly or through others.
std::vector<Nanoseconds> common_starts(const std::vector<Span>& spans);

/// What has come of each sensor, and is still needed.
class Recording {
 public:
  struct Channel {
    std::string sensor;
    std::deque<Stretch> stretches;
    /// How many of them the last piece has added.
    std::size_t fresh = 0;
    /// Of all its samples, also forgotten ones.
    std::optional<Span> span;
    /// Its `first` is the next sample's.
    Stretch next;
    bool has_told_of_overlap = false;
  };

  explicit Recording(const RunOptions& run) : run_(run) {}

  /// Of samples that come twice, the first count. Throws ErrorCode::kDamaged if the piece is out of order.
  void add(Piece&& piece);
  /// In the order in which they were first named.
  [[nodiscard]] const std::vector<Channel>& channels() const { return channels_; }
  /// No sample before this can come any more.
  [[nodiscard]] Nanoseconds settled() const { return latest_start_ - 2 * longest_period_; }
  [[nodiscard]] Nanoseconds earliest() const { return earliest_; }
  /// From the sample nearest to its start. Missing samples are NaN, and if all are, there are none.
  [[nodiscard]] std::vector<Trace> cut(Span span) const;
  /// The same for one, which it then forgets.
  Trace take(std::size_t channel, Span span);
  void keep_only(std::size_t channel, Span span);
  void forget_before(Nanoseconds time);

 private:
  [[nodiscard]] Trace cut(std::size_t channel, Span span) const;
  void append(Channel& channel, Trace&& trace);

  const RunOptions& run_;
  std::vector<Channel> channels_;
  std::map<std::string, std::size_t> numbers_;
  std::size_t held_samples_ = 0;
  Nanoseconds earliest_ = INT64_MAX;
  Nanoseconds latest_start_ = INT64_MIN / 2;
  Nanoseconds longest_period_ = 0;
};

}  // namespace skimdex::seismic
