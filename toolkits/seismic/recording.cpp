#include "seismic/recording.h"

#include <numeric>

#include "base/report.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

constexpr std::int64_t kMostWindowSamples = 100'000'000;
constexpr std::size_t kMostHeldSamples = 400'000'000;

}  // namespace

std::vector<Nanoseconds> common_starts(const std::vector<Span>& spans) {
  std::vector<std::size_t> order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return spans[i].start; });
  std::vector<Nanoseconds> starts(spans.size());
  Span group{INT64_MIN, INT64_MIN};
  for (const std::size_t i : order) {
    group = spans[i].start < group.end ? Span{group.start, std::max(group.end, spans[i].end)} : spans[i];
    starts[i] = group.start;
  }
  return starts;
}

void Recording::append(Channel& channel, Trace&& trace) {
  if (!(trace.rate_hz >= 1e-3 && trace.rate_hz <= 1e9))
    fail(ErrorCode::kDamaged, "the rate of {} is {} Hz, and must be from 0.001 to 1e9", trace.sensor, trace.rate_hz);
  Stretch& next = channel.next;
  if (trace.start == kFollowsOn) trace.start = channel.span->end;
  if (std::abs(seconds_of(trace.start)) + static_cast<double>(trace.samples.size()) / trace.rate_hz > 4.5e9)
    fail(ErrorCode::kDamaged, "the time of {} lies outside the years 1828 to 2111", trace.sensor);
  const std::int64_t twice =
      channel.span ? std::llround(seconds_of(channel.span->end - trace.start) * trace.rate_hz) : -1;
  if (twice > 0) {
    if (!std::exchange(channel.has_told_of_overlap, true)) {
      notify(run_, "warning: {} has samples twice or out of order, first at {}; those that came later are left out",
             trace.sensor, time_text(trace.start));
    }
    if (std::cmp_greater_equal(twice, trace.samples.size())) return;
    std::shift_left(trace.samples.begin(), trace.samples.end(), twice);
    trace.samples.resize(trace.samples.size() - twice);
    trace.start = channel.span->end;
  }
  if (twice < 0 || trace.rate_hz != next.rate_hz) next = {trace.start, trace.rate_hz};
  longest_period_ = std::max(longest_period_, nanoseconds_of(1 / trace.rate_hz));
  if (trace.start < latest_start_ - longest_period_) {
    fail(ErrorCode::kDamaged, "{} at {} comes after a piece that starts at {}; pieces must come in the order of time",
         trace.sensor, time_text(trace.start), time_text(latest_start_));
  }
  held_samples_ += trace.samples.size();
  channel.stretches.push_back({next.origin, next.rate_hz, next.first, std::move(trace.samples)});
  next.first = channel.stretches.back().end();
  channel.span = {channel.span ? channel.span->start : trace.start, next.time_at(next.first)};
  ++channel.fresh;
}

void Recording::add(Piece&& piece) {
  if (held_samples_ > kMostHeldSamples)
    fail(ErrorCode::kBadRequest, "the windows need over {} samples in memory; give a start and a shorter length",
         kMostHeldSamples);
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
  Nanoseconds start = INT64_MAX;
  for (const Channel& channel : channels_) {
    if (channel.fresh == 0) continue;
    const Stretch& first = channel.stretches[channel.stretches.size() - channel.fresh];
    start = std::min(start, first.time_at(first.first));
  }
  if (start != INT64_MAX) latest_start_ = std::max(latest_start_, start);
  earliest_ = std::min(earliest_, start);
}

Trace Recording::cut(std::size_t channel, Span span) const {
  Trace window{channels_[channel].sensor, span.start, channels_[channel].next.rate_hz};
  const Stretch* grid = nullptr;
  for (const Stretch& stretch : channels_[channel].stretches) {
    const std::int64_t first = stretch.index_near(span.start);
    const std::int64_t count = std::llround(seconds_of(span.end - span.start) * stretch.rate_hz);
    const std::int64_t begin = std::max(first, stretch.first);
    const std::int64_t end = std::min(first + count, stretch.end());
    if (begin >= end || (grid != nullptr && stretch.rate_hz != grid->rate_hz)) continue;
    if (grid == nullptr) {
      if (count > kMostWindowSamples) {
        fail(ErrorCode::kBadRequest, "a window of {} would have {} samples, and may have {}; give a start and a length",
             window.sensor, count, kMostWindowSamples);
      }
      grid = &stretch;
      window = {window.sensor, stretch.time_at(first), stretch.rate_hz, Buffer<double>(count, NAN)};
    }
    std::copy_n(&stretch.samples[begin - stretch.first], end - begin, &window.samples[begin - first]);
  }
  return window;
}

std::vector<Trace> Recording::cut(Span span) const {
  std::vector<Trace> windows(channels_.size());
  parallel_for_each(windows.size(), run_, [&](std::size_t i) { windows[i] = cut(i, span); });
  return windows;
}

Trace Recording::take(std::size_t channel, Span span) {
  std::deque<Stretch>& stretches = channels_[channel].stretches;
  for (const Stretch& stretch : stretches) held_samples_ -= stretch.samples.size();
  const bool is_all = stretches.size() == 1 && stretches[0].first == 0 && stretches[0].origin == span.start &&
                      stretches[0].time_at(stretches[0].end()) == span.end;
  Trace window =
      is_all ? Trace{channels_[channel].sensor, span.start, stretches[0].rate_hz, std::move(stretches[0].samples)}
             : cut(channel, span);
  stretches.clear();
  return window;
}

void Recording::keep_only(std::size_t channel, Span span) {
  std::deque<Stretch>& stretches = channels_[channel].stretches;
  for (; !stretches.empty() && stretches.front().time_at(stretches.front().end() + 1) < span.start;
       stretches.pop_front())
    held_samples_ -= stretches.front().samples.size();
  for (; !stretches.empty() && stretches.back().time_at(stretches.back().first - 1) > span.end; stretches.pop_back())
    held_samples_ -= stretches.back().samples.size();
}

void Recording::forget_before(Nanoseconds time) {
  for (std::size_t i = 0; i < channels_.size(); ++i) keep_only(i, {time, INT64_MAX});
}

}  // namespace skimdex::seismic
