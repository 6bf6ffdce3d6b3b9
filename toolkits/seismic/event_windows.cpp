#include "seismic/event_windows.h"

#include <set>

#include "base/report.h"
#include "base/text.h"

namespace skimdex::seismic {

WindowOptions WindowOptions::of(pipeline::StepReader& settings) {
  WindowOptions options{.length_s = positive_setting(settings, "length")};
  if (const std::string start = settings.text("start"); real_in(start)) {
    options.start_s = real_setting(settings, "start");
  } else if (!start.empty()) {
    options.start_time = time_setting(start, "start");
  }
  return options;
}

std::vector<TimeSpan> WindowCutter::channel_spans() const {
  std::vector<TimeSpan> spans;
  for (const Recording::Channel& channel : recording_.channels()) spans.push_back(channel.span.value_or(TimeSpan()));
  if (!options_.start_s && !options_.start_time && !options_.length_s) return spans;
  const std::vector<records::Nanoseconds> origins = common_starts(spans);
  for (std::size_t i = 0; i < spans.size(); ++i) {
    spans[i].start = options_.start_time.value_or(origins[i] + nanoseconds_of(options_.start_s.value_or(0)));
    if (options_.length_s) spans[i].end = spans[i].start + nanoseconds_of(*options_.length_s);
  }
  return spans;
}

bool WindowCutter::add(Piece&& piece) {
  window_.event = piece.event;
  time_ = piece.event_time;
  recording_.add(std::move(piece));
  const std::vector<TimeSpan> spans = channel_spans();
  bool needs_more = !options_.length_s;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const auto names_it = [&](const std::string& name) { return is_named(recording_.channels()[i].sensor, name); };
    const bool is_wanted = options_.sensors.empty() || std::ranges::any_of(options_.sensors, names_it);
    recording_.keep_only(i, is_wanted ? spans[i] : TimeSpan{INT64_MAX, INT64_MAX});
    needs_more |= !recording_.channels()[i].span || recording_.settled() <= spans[i].end;
  }
  return needs_more;
}

EventWindow WindowCutter::finish() {
  window_.time = time_.value_or(recording_.earliest());
  for (const TimeSpan& span : channel_spans()) window_.traces.push_back(recording_.take(window_.traces.size(), span));
  return std::move(window_);
}

void cut_windows(Inputs& inputs, const WindowOptions& options, FileRoles roles, const WindowVisitor& visitor,
                 const RunOptions& run) {
  std::optional<WindowCutter> cutter;
  std::int64_t event = 0;
  std::set<std::int64_t> numbers;
  bool has_renumbered = false;
  const auto take = [&](Piece&& piece) {
    if (cutter && (inputs.has_events() || piece.event != event)) {
      visitor(cutter->finish());
      cutter.reset();
    }
    if (!cutter) cutter.emplace(options, run);
    // Each run numbers its tremors from 1, and later steps know an event by its number alone.
    if (inputs.has_events() && !numbers.insert(piece.event).second) {
      if (!std::exchange(has_renumbered, true))
        notify(run, "event {} stands twice, so each number that is taken gives way to the next above all", piece.event);
      piece.event = *numbers.insert(*numbers.rbegin() + 1).first;
    }
    event = piece.event;
    return cutter->add(std::move(piece)) || inputs.has_events() || roles == FileRoles::kEvents;
  };
  inputs.read(roles, take, run);
  if (!cutter && !inputs.has_events()) fail(ErrorCode::kBadRequest, "the input has no samples");
  if (cutter) visitor(cutter->finish());
}

void cut_listed_windows(Inputs& inputs, const Table& events, double before_s, double length_s,
                        const WindowVisitor& visitor, const RunOptions& run) {
  std::deque<EventWindow> waiting;
  std::set<std::int64_t> numbers;
  read_table(
      events,
      [&](const TableLine& line) {
        waiting.push_back(
            {line.has({"event"}) ? line.integer({"event"}) : std::ssize(waiting) + 1, line.time({"time"})});
        if (!numbers.insert(waiting.back().event).second) line.refuse("that event stands twice");
      },
      TableKind::kEvents);
  std::ranges::stable_sort(waiting, {}, &EventWindow::time);
  Recording recording(run);
  const auto advance = [&](records::Nanoseconds settled) {
    for (; !waiting.empty(); waiting.pop_front()) {
      const records::Nanoseconds start = waiting[0].time - nanoseconds_of(before_s);
      const TimeSpan span{start, start + nanoseconds_of(length_s)};
      recording.forget_before(start);
      if (span.end >= settled) return true;
      waiting[0].traces = recording.cut(span);
      visitor(std::move(waiting[0]));
    }
    return false;
  };
  const auto take = [&](Piece&& piece) {
    recording.add(std::move(piece));
    return advance(recording.settled());
  };
  inputs.read(FileRoles::kOneRecording, take, run);
  advance(INT64_MAX);
}

std::map<std::string, double> means_of(Inputs& inputs, const RunOptions& run) {
  std::map<std::string, std::pair<double, double>> sums;
  const auto take = [&](Piece&& piece) {
    for (const Trace& trace : piece.traces) {
      auto& [sum, count] = sums[trace.sensor];
      for (const double sample : trace.samples) {
        if (!std::isfinite(sample)) continue;
        sum += sample;
        ++count;
      }
    }
    return true;
  };
  inputs.read(FileRoles::kOneRecording, take, run, false);
  std::map<std::string, double> means;
  for (const auto& [sensor, sum] : sums) means[sensor] = sum.first / std::max(sum.second, 1.0);
  return means;
}

void find_tremors(Inputs& inputs, TremorFinder& finder, const WindowVisitor& visitor, const RunOptions& run) {
  const auto take = [&](Piece&& piece) {
    for (EventWindow& tremor : finder.feed(std::move(piece))) visitor(std::move(tremor));
    return true;
  };
  inputs.read(FileRoles::kOneRecording, take, run);
  for (EventWindow& tremor : finder.finish()) visitor(std::move(tremor));
}

}  // namespace skimdex::seismic
