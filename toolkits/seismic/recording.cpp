#include "seismic/recording.h"

#include <numeric>

#include "base/report.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

constexpr std::int64_t kMaxWindowSamples = 100'000'000;
constexpr std::size_t kMaxHeldSamples = 400'000'000;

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
    trace.start = channel.span->end;
  }
  if (overlap < 0 || trace.rate_hz != next.rate_hz) next = {trace.start, trace.rate_hz};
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
  for (const TraceSegment& segment : channels_[channel].segments) {
    const std::int64_t first = segment.index_near(span.start);
    const std::int64_t count = std::llround(seconds_of(span.end - span.start) * segment.rate_hz);
    const std::int64_t begin = std::max(first, segment.first);
    const std::int64_t end = std::min(first + count, segment.end());
    if (begin >= end || (grid != nullptr && segment.rate_hz != grid->rate_hz)) continue;
    if (grid == nullptr) {
      if (count > kMaxWindowSamples) {
        fail(ErrorCode::kBadRequest, "a window of {} would have {} samples, and may have {}; give a start and a length",
             window.sensor, count, kMaxWindowSamples);
      }
      grid = &segment;
      window = {window.sensor, segment.time_at(first), segment.rate_hz, Buffer<double>(count, NAN)};
    }
    std::copy_n(&segment.samples[begin - segment.first], end - begin, &window.samples[begin - first]);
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
