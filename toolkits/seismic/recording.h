#pragma once

#include <deque>

#include "seismic/traces.h"
#include "skimdex/run_options.h"

namespace skimdex::seismic {

/// Samples indexed from the start of a gapless series, so that their times do not depend on how it was cut into pieces.
/// If the clock drifts, the index runs on and `origin` moves.
struct TraceSegment {
  records::Nanoseconds origin = 0;
  double rate_hz = 0;
  std::int64_t first = 0;
  Buffer<double> samples;

  [[nodiscard]] records::Nanoseconds time_at(std::int64_t index) const {
    return origin + nanoseconds_of(static_cast<double>(index) / rate_hz);
  }
  /// Returns the index of the sample nearest to `time`. A tie goes to the earlier sample.
  [[nodiscard]] std::int64_t index_near(records::Nanoseconds time) const {
    return static_cast<std::int64_t>(std::ceil(seconds_of(time - origin) * rate_hz - 0.500001));
  }
  [[nodiscard]] std::int64_t end() const { return first + static_cast<std::int64_t>(samples.size()); }
};

/// Returns for each span the earliest start among the spans that it overlaps, directly or through others.
std::vector<records::Nanoseconds> common_starts(const std::vector<TimeSpan>& spans);

/// Buffers the samples of each sensor for as long as a window may need them.
class Recording {
 public:
  struct Channel {
    std::string sensor;
    std::deque<TraceSegment> segments;
    /// The number of segments that the last piece added.
    std::size_t fresh = 0;
    /// The time span of all the channel's samples, including discarded ones.
    std::optional<TimeSpan> span;
    /// The current time grid, with no samples. Its `first` is the index of the next sample to arrive.
    TraceSegment next;
    bool has_warned_of_overlap = false;
  };

  explicit Recording(const RunOptions& run) : run_(run) {}

  /// Adds a piece, dropping samples that overlap earlier ones. Throws ErrorCode::kDamaged if it is out of order.
  void add(Piece&& piece);
  /// Returns the channels in the order in which their sensors first appeared.
  [[nodiscard]] const std::vector<Channel>& channels() const { return channels_; }
  /// Returns the time before which no more samples can arrive.
  [[nodiscard]] records::Nanoseconds settled() const { return latest_start_ - 2 * longest_period_; }
  [[nodiscard]] records::Nanoseconds earliest() const { return earliest_; }
  /// Returns each channel's samples in `span`, with NaN for missing ones. A trace is empty if all are missing. Samples
  /// whose clock has drifted from that of the window's first sample are interpolated.
  [[nodiscard]] std::vector<Trace> cut(TimeSpan span) const;
  /// Returns one channel's samples in `span`, as cut() does, and then discards all that the channel holds.
  Trace take(std::size_t channel, TimeSpan span);
  void keep_only(std::size_t channel, TimeSpan span);
  void forget_before(records::Nanoseconds time);

 private:
  [[nodiscard]] Trace cut(std::size_t channel, TimeSpan span) const;
  void append(Channel& channel, Trace&& trace);

  const RunOptions& run_;
  std::vector<Channel> channels_;
  std::map<std::string, std::size_t> numbers_;
  std::size_t held_samples_ = 0;
  records::Nanoseconds earliest_ = INT64_MAX;
  records::Nanoseconds latest_start_ = INT64_MIN / 2;
  records::Nanoseconds longest_period_ = 0;
};

}  // namespace skimdex::seismic
