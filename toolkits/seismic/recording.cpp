#include "seismic/recording.h"

#include <numeric>

#include "base/report.h"
#include "seismic/resampling.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

constexpr std::size_t kMaxHeldSamples = 400'000'000;
/// A clock may be off by this share of a sample before its samples get new times.
constexpr double kDriftTolerance = 0.01;

bool is_continued(const std::deque<TraceSegment>& segments, std::size_t number) {
  return number + 1 < segments.size() && segments[number + 1].first > 0 &&
         segments[number + 1].first == segments[number].end();
}

/// Returns the sample `index` of the gapless series that has the segment `number`, or the nearest one that is held.
double sample_of_series(const std::deque<TraceSegment>& segments, std::size_t number, std::int64_t index) {
  while (index < segments[number].first && number > 0 && is_continued(segments, number - 1)) --number;
  while (index >= segments[number].end() && is_continued(segments, number)) ++number;
  const TraceSegment& segment = segments[number];
  return segment.samples[std::clamp(index, segment.first, segment.end() - 1) - segment.first];
}

/// Fills the part of `window` that the segment `number` covers.
void place_segment(const std::deque<TraceSegment>& segments, std::size_t number, Trace& window) {
  const TraceSegment& segment = segments[number];
  const std::int64_t first = segment.index_near(window.start);
  const double shift = seconds_of(window.start - segment.time_at(first)) * segment.rate_hz;
  // If the next segment starts late, a sample of the window may lie between the two.
  const bool is_next_late = is_continued(segments, number) && segments[number + 1].origin > segment.origin;
  const std::int64_t begin = std::max(first, segment.first);
  const std::int64_t last = first + static_cast<std::int64_t>(window.samples.size());
  const std::int64_t end = std::min(last, segment.end() + (is_next_late ? 1 : 0));
  const std::int64_t copied = std::abs(shift) > kDriftTolerance ? begin : std::max(begin, std::min(end, segment.end()));
  if (copied > begin)
    std::copy_n(&segment.samples[begin - segment.first], copied - begin, &window.samples[begin - first]);
  for (std::int64_t index = copied; index < end; ++index) {
    window.samples[index - first] =
        interpolated(shift, 1, [&](std::int64_t step) { return sample_of_series(segments, number, index + step); });
  }
}

}  // namespace

std::vector<records::Nanoseconds> common_starts(const std::vector<TimeSpan>& spans) {
  std::vector<std::size_t> order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return spans[i].start; });
  std::vector<records::Nanoseconds> starts(spans.size());
  TimeSpan group{INT64_MIN, INT64_MIN};
  for (const std::size_t i : order) {
    group = spans[i].start < group.end ? TimeSpan{group.start, std::max(group.end, spans[i].end)} : spans[i];
    starts[i] = group.start;
  }
  return starts;
}

void Recording::append(Channel& channel, Trace&& trace) {
  if (!(trace.rate_hz >= 1e-3 && trace.rate_hz <= 1e9))
    fail(ErrorCode::kDamaged, "the rate of {} is {} Hz, and must be from 0.001 to 1e9", trace.sensor, trace.rate_hz);
  TraceSegment& next = channel.next;
  if (trace.start == kFollowsOn) trace.start = channel.span->end;
  if (std::abs(seconds_of(trace.start)) + static_cast<double>(trace.samples.size()) / trace.rate_hz > 4.5e9)
    fail(ErrorCode::kDamaged, "the time of {} lies outside the years 1828 to 2111", trace.sensor);
  const std::int64_t overlap =
      channel.span ? std::llround(seconds_of(channel.span->end - trace.start) * trace.rate_hz) : -1;
  if (overlap > 0) {
    if (!std::exchange(channel.has_warned_of_overlap, true)) {
      notify(run_, "warning: {} has samples twice or out of order, first at {}; those that came later are left out",
             trace.sensor, records::time_text(trace.start));
    }
    if (std::cmp_greater_equal(overlap, trace.samples.size())) return;
    std::shift_left(trace.samples.begin(), trace.samples.end(), overlap);
    trace.samples.resize(trace.samples.size() - overlap);
    trace.start += nanoseconds_of(static_cast<double>(overlap) / trace.rate_hz);
  }
  if (overlap < 0 || trace.rate_hz != next.rate_hz) next = {trace.start, trace.rate_hz};
  const records::Nanoseconds drift = trace.start - next.time_at(next.first);
  if (seconds_of(std::abs(drift) - 1) * trace.rate_hz > kDriftTolerance) next.origin += drift;
  longest_period_ = std::max(longest_period_, nanoseconds_of(1 / trace.rate_hz));
  if (trace.start < latest_start_ - longest_period_) {
    fail(ErrorCode::kDamaged, "{} at {} comes after a piece that starts at {}; pieces must come in the order of time",
         trace.sensor, records::time_text(trace.start), records::time_text(latest_start_));
  }
  held_samples_ += trace.samples.size();
  channel.segments.push_back({next.origin, next.rate_hz, next.first, std::move(trace.samples)});
  next.first = channel.segments.back().end();
  channel.span = {channel.span ? channel.span->start : trace.start, next.time_at(next.first)};
  ++channel.fresh;
}

void Recording::add(Piece&& piece) {
  if (held_samples_ > kMaxHeldSamples)
    fail(ErrorCode::kBadRequest, "the windows need over {} samples in memory; give a start and a shorter length",
         kMaxHeldSamples);
  for (const Trace& trace : piece.traces) {
    if (numbers_.try_emplace(trace.sensor, channels_.size()).second) channels_.push_back({trace.sensor});
  }
  for (Channel& channel : channels_) channel.fresh = 0;
  std::ranges::stable_sort(piece.traces, {}, &Trace::start);
  for (Trace& trace : piece.traces) {
    Channel& channel = channels_[numbers_.at(trace.sensor)];
    if (trace.start == kFollowsOn && !channel.span) trace.start = piece.first_time;
    if (!trace.samples.empty()) append(channel, std::move(trace));
  }
  records::Nanoseconds start = INT64_MAX;
  for (const Channel& channel : channels_) {
    if (channel.fresh == 0) continue;
    const TraceSegment& first = channel.segments[channel.segments.size() - channel.fresh];
    start = std::min(start, first.time_at(first.first));
  }
  if (start != INT64_MAX) latest_start_ = std::max(latest_start_, start);
  earliest_ = std::min(earliest_, start);
}

Trace Recording::cut(std::size_t channel, TimeSpan span) const {
  Trace window{channels_[channel].sensor, span.start, channels_[channel].next.rate_hz};
  const TraceSegment* grid = nullptr;
  const std::deque<TraceSegment>& segments = channels_[channel].segments;
  for (std::size_t number = 0; number < segments.size(); ++number) {
    const TraceSegment& segment = segments[number];
    const std::int64_t first = segment.index_near(span.start);
    const std::int64_t count = std::llround(seconds_of(span.end - span.start) * segment.rate_hz);
    const bool is_outside = std::max(first, segment.first) >= std::min(first + count, segment.end());
    if (grid == nullptr ? is_outside : segment.rate_hz != grid->rate_hz) continue;
    if (grid == nullptr) {
      if (count > kMaxWindowSamples) {
        fail(ErrorCode::kBadRequest, "a window of {} would have {} samples, and may have {}; give a start and a length",
             window.sensor, count, kMaxWindowSamples);
      }
      grid = &segment;
      window = {window.sensor, segment.time_at(first), segment.rate_hz, Buffer<double>(count, NAN)};
    }
    place_segment(segments, number, window);
  }
  return window;
}

std::vector<Trace> Recording::cut(TimeSpan span) const {
  std::vector<Trace> windows(channels_.size());
  tasks::parallel_for_each(windows.size(), run_, [&](std::size_t i) { windows[i] = cut(i, span); });
  return windows;
}

Trace Recording::take(std::size_t channel, TimeSpan span) {
  std::deque<TraceSegment>& segments = channels_[channel].segments;
  for (const TraceSegment& segment : segments) held_samples_ -= segment.samples.size();
  const bool is_all = segments.size() == 1 && segments[0].first == 0 && segments[0].origin == span.start &&
                      segments[0].time_at(segments[0].end()) == span.end;
  Trace window = is_all
                     ? Trace{channels_[channel].sensor, span.start, segments[0].rate_hz, std::move(segments[0].samples)}
                     : cut(channel, span);
  segments.clear();
  return window;
}

void Recording::keep_only(std::size_t channel, TimeSpan span) {
  std::deque<TraceSegment>& segments = channels_[channel].segments;
  for (; !segments.empty() && segments.front().time_at(segments.front().end() + 1) < span.start; segments.pop_front())
    held_samples_ -= segments.front().samples.size();
  for (; !segments.empty() && segments.back().time_at(segments.back().first - 1) > span.end; segments.pop_back())
    held_samples_ -= segments.back().samples.size();
}

void Recording::forget_before(records::Nanoseconds time) {
  for (std::size_t i = 0; i < channels_.size(); ++i) keep_only(i, {time, INT64_MAX});
}

}  // namespace skimdex::seismic
