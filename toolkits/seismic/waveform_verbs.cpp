// The verbs `detect` and `tdoa`, which read waveforms.
#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"
#include "seismic/event_windows.h"
#include "seismic/pair_picture.h"
#include "seismic/resampling.h"
#include "seismic/station_files.h"
#include "seismic/tags.h"
#include "seismic/verbs.h"
#include "tasks/parallel.h"
#include "tasks/task_queue.h"

namespace skimdex::seismic {
namespace {

/// Measures windows in batches, locally or on a Dask cluster, and visits the results in input order.
class Measurer {
 public:
  using Visitor = std::function<void(const EventWindow&, const Measurements&)>;

  Measurer(const TdoaOptions& options, Visitor visitor, const RunOptions& run)
      : work_{options}, visitor_(std::move(visitor)), run_(run) {
    if (!run.scheduler.empty()) queue_.emplace(pool_.emplace(run));
  }

  /// Queues a window. In a local run, a window that `is_awaited` is measured at once.
  void add(EventWindow&& window, bool is_awaited) {
    constexpr std::size_t kSamplesInBatch = 1 << 20;
    for (const Trace& trace : window.traces) samples_ += trace.samples.size() + 100;
    work_.windows.push_back(std::move(window));
    if (samples_ >= kSamplesInBatch || (is_awaited && !queue_)) flush();
  }

  void finish() {
    flush();
    if (queue_) queue_->finish();
  }

 private:
  void flush() {
    if (work_.windows.empty()) return;
    samples_ = 0;
    const std::string work = queue_ ? encode(work_) : "";
    const auto windows = std::make_shared<std::vector<EventWindow>>(std::exchange(work_.windows, {}));
    const auto deliver = [this, windows](const std::vector<Measurements>& all) {
      for (std::size_t i = 0; i < all.size(); ++i) visitor_((*windows)[i], all[i]);
    };
    if (queue_) {
      return queue_->submit(tasks::ToolkitTask{"seismic", work}, fmt::format("event {}", windows->front().event),
                            [deliver](tasks::Reply&& reply) {
                              deliver(decode<std::vector<Measurements>>(std::get<tasks::ToolkitReply>(reply).answer));
                            });
    }
    std::vector<Measurements> all(windows->size());
    tasks::parallel_for_each(all.size(), run_,
                             [&](std::size_t i) { all[i] = measure((*windows)[i], work_.options, run_); });
    deliver(all);
  }

  TdoaWork work_;
  Visitor visitor_;
  const RunOptions& run_;
  std::size_t samples_ = 0;
  std::optional<tasks::WorkerPool> pool_;
  std::optional<tasks::TaskQueue> queue_;
};

/// Regroups the traces into one EventWindow for each sensor. Each trace's times become relative to its event.
std::vector<EventWindow> by_sensor(std::vector<EventWindow> events, std::vector<std::string>& sensors) {
  if (events.size() < 2) fail(ErrorCode::kBadRequest, "a pair of events needs two, and there are {}", events.size());
  std::vector<EventWindow> windows;
  for (EventWindow& event : events) {
    for (Trace& trace : event.traces) {
      const auto number = static_cast<std::size_t>(std::ranges::find(sensors, trace.sensor) - sensors.begin());
      if (number == sensors.size()) {
        sensors.push_back(trace.sensor);
        windows.push_back({std::ssize(windows)});
      }
      trace.sensor = std::to_string(event.event);
      trace.start -= event.time;
      windows[number].traces.push_back(std::move(trace));
    }
  }
  std::erase_if(windows, [](const EventWindow& window) { return window.traces.size() < 2; });
  if (windows.empty()) fail(ErrorCode::kBadRequest, "no two events have a sensor in common");
  return windows;
}

/// Writes hypoDD's dt.cc, whose DT is the first event's travel time minus the second's.
class DoubleDifferences {
 public:
  explicit DoubleDifferences(std::string phase) : phase_(std::move(phase)) {}

  void add(const std::string& sensor, const EventWindow& window, const Measurements& measurements) {
    for (const Measurement& each : measurements) {
      if (!each.lag_s) continue;
      std::string station = station_of(sensor);
      std::ranges::replace_if(
          station, [](unsigned char c) { return c <= ' ' || c == ',' || c == '/' || c == '#'; }, '_');
      // Of a station's components, the one with the highest weight is kept.
      auto& best =
          pairs_[{std::stoll(window.traces[each.a].sensor), std::stoll(window.traces[each.b].sensor)}][station];
      best = std::max(best, std::pair(*each.coefficient * *each.coefficient, -*each.lag_s));
    }
  }

  void write(Output& output) const {
    for (const auto& [events, stations] : pairs_) {
      std::string text = fmt::format("# {} {} 0.0\n", events.first, events.second);
      for (const auto& [station, best] : stations)
        text += fmt::format("{} {:.9f} {:.4f} {}\n", station, best.second, best.first, phase_);
      output.write(text);
    }
  }

 private:
  std::string phase_;
  /// The weight and the differential time for each pair of events and each station.
  std::map<std::pair<std::int64_t, std::int64_t>, std::map<std::string, std::pair<double, double>>> pairs_;
};

struct TdoaColumns {
  /// The name of the first column, which identifies the window. It is empty if there is only one window.
  std::string first;
  bool has_onsets = false;
  bool has_sequences = false;

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all{"a", "b", "lag_s", "coefficient", "reason"};
    if (!first.empty()) all.insert(all.begin(), first);
    if (has_onsets) all.emplace_back("onset_a");
    return all;
  }

  void print(const Cell& label, const EventWindow& window, const Measurements& measurements, RowSink& rows) const {
    const std::vector<Trace>& traces = window.traces;
    std::vector<std::string> onsets(traces.size());
    for (std::size_t i = 0; has_onsets && i < onsets.size(); ++i) {
      if (const std::optional<records::Nanoseconds> onset = window.onset_of(traces[i]))
        onsets[i] = records::time_text(*onset);
    }
    for (const Measurement& each : measurements) {
      const std::string reason = has_sequences && !each.sequence.empty() ? "" : each.reason(window);
      const auto add = [&](const Cell& lag, const Cell& coefficient) {
        const std::array<Cell, 7> row{label,
                                      traces[each.a].sensor,
                                      traces[each.b].sensor,
                                      lag,
                                      coefficient,
                                      output::text_cell(reason),
                                      output::text_cell(onsets[each.a])};
        rows.add(std::span(row).first(has_onsets ? 7 : 6).subspan(first.empty() ? 1 : 0));
      };
      if (!has_sequences || each.sequence.empty()) add(cell_of(each.lag_s), cell_of(each.coefficient));
      for (std::size_t i = 0; has_sequences && i < each.sequence.size(); ++i) {
        const double lag_s = each.first_lag_s + static_cast<double>(i) / traces[each.a].rate_hz;
        add(std::round(lag_s * 1e12) / 1e12 + 0.0, std::round(each.sequence[i] * 1e6) / 1e6);
      }
    }
    rows.flush();
  }
};

/// Produces the windows for `tdoa`: from detected tremors, from listed events, or at a fixed time.
class WindowSource {
 public:
  explicit WindowSource(pipeline::StepReader& settings) : events_(table_setting(settings, "events")) {
    for (const char* key : {"method", "sta", "lta", "on", "off", "min_sensors", "demean"}) {
      if (!settings.flag("detect") && !settings.all(key).empty()) fail(ErrorCode::kBadRequest, "{} needs detect", key);
    }
    if (settings.flag("detect")) {
      if (!events_.source.empty()) fail(ErrorCode::kBadRequest, "events are either detected or listed");
      detection_ = DetectOptions::of(settings, "method");
      demeans_ = settings.flag("demean");
    } else if (!events_.source.empty()) {
      before_s_ = real_setting(settings, "before").value_or(0);
      options_.length_s = positive_setting(settings, "length");
      if (!options_.length_s) fail(ErrorCode::kBadRequest, "listed events need a length for their windows");
    } else {
      options_ = WindowOptions::of(settings);
    }
  }

  void keep_only(std::vector<std::string> sensors) { options_.sensors = std::move(sensors); }
  [[nodiscard]] bool detects() const { return detection_.has_value(); }
  [[nodiscard]] bool has_events() const { return detects() || !events_.source.empty(); }

  void read(Inputs& inputs, FileRoles roles, const WindowVisitor& visitor, const RunOptions& run) {
    if (!events_.source.empty())
      return cut_listed_windows(inputs, events_, before_s_, *options_.length_s, visitor, run);
    if (!detection_) return cut_windows(inputs, options_, roles, visitor, run);
    if (demeans_) detection_->offsets = means_of(inputs, run);
    TremorFinder finder(*detection_, run);
    find_tremors(inputs, finder, visitor, run);
  }

 private:
  Table events_;
  std::optional<DetectOptions> detection_;
  bool demeans_ = false;
  double before_s_ = 0;
  WindowOptions options_;
};

}  // namespace

bool detect_tremors(VerbCall& call) {
  pipeline::StepReader& settings = call.settings;
  Inputs inputs(call.inputs, std::move(call.traces), settings, read_stations(settings).sensors);
  DetectOptions options = DetectOptions::of(settings, "method");
  const bool demeans = settings.flag("demean");
  const bool lists_triggers = settings.flag("triggers");
  if (lists_triggers && settings.text("min_sensors").empty()) options.min_sensors = 1;
  Output output(settings, {".root"}, inputs.files(), call.rows);
  settings.require_all_used();
  options.keeps_waveforms = output.is(".root");
  if (demeans) options.offsets = means_of(inputs, call.run);
  TremorFinder finder(std::move(options), call.run);
  RowSink& rows = output.rows();
  using Names = std::vector<std::string>;
  rows.start(lists_triggers ? Names{"sensor", "time", "offset_s", "duration_s", "peak_ratio", "event"}
                            : Names{"event", "time", "offset_s", "duration_s", "peak_ratio", "sensors", "triggered"});
  const auto add = [&](const Cell& label, TimeSpan span, double peak_ratio, std::initializer_list<Cell> more) {
    const std::string time = records::time_text(span.start);
    std::vector<Cell> row{label, time, seconds_of(span.start - finder.first_sample()),
                          seconds_of(span.end - span.start), std::round(peak_ratio * 1e4) / 1e4};
    row.insert(row.end(), more);
    rows.add(row);
    rows.flush();
  };
  if (lists_triggers) {
    finder.on_trigger = [&](const Trigger& each) {
      add(each.sensor, {each.on, each.off}, each.peak_ratio, {each.tremor == 0 ? Cell() : Cell(each.tremor)});
    };
  }
  const auto take = [&](EventWindow&& tremor) {
    if (output.is(".root")) output.add(event_of(tremor));
    if (lists_triggers) return;
    Names names;
    std::ranges::transform(tremor.triggers, std::back_inserter(names), &Trigger::sensor);
    add(tremor.event, {tremor.time, tremor.time + tremor.duration()}, tremor.peak_ratio(),
        {std::ssize(names), fmt::format("{}", fmt::join(names, " "))});
  };
  find_tremors(inputs, finder, take, call.run);
  output.publish(call.run);
  return inputs.was_complete();
}

bool measure_differences(VerbCall& call) {
  pipeline::StepReader& settings = call.settings;
  TdoaOptions options = TdoaOptions::of(settings, "pairs", read_sensors(settings, call.run));
  Inputs inputs(call.inputs, std::move(call.traces), settings, options.sensors);
  WindowSource choice(settings);
  Output output(settings, {".root", ".svg", ".cc"}, inputs.files(), call.rows);
  const bool pairs_events = settings.flag("event_pairs") || output.is(".cc");
  if (pairs_events && (options.velocity_m_s || output.is(".root")))
    fail(ErrorCode::kBadRequest, "pairs of events take neither a velocity nor a .root output");
  if (pairs_events) options.sensors = {};
  if (!pairs_events && !output.is(".root")) choice.keep_only(options.pairs.listed);
  DoubleDifferences double_differences(choice_setting(settings, "phase", {"P", "S"}));
  const TdoaColumns columns{pairs_events                                 ? "sensor"
                            : choice.has_events() || inputs.has_events() ? "event"
                                                                         : "",
                            choice.detects() && !pairs_events, settings.flag("correlation")};
  const std::optional<double> rate_hz = positive_setting(settings, "resample");
  std::optional<Tagger> tagger;
  if (output.is(".root")) tagger.emplace(options, settings, call.run);
  options.keeps_sequences = columns.has_sequences || output.is(".svg");
  settings.require_all_used();

  output.rows().start(columns.names());
  std::vector<std::string> sensors;
  PairPicture picture;
  const auto deliver = [&](const EventWindow& window, const Measurements& measurements) {
    columns.print(pairs_events ? Cell(sensors[window.event]) : window.event, window, measurements, output.rows());
    if (output.is(".cc")) double_differences.add(sensors[window.event], window, measurements);
    if (output.is(".svg")) picture.add(window, measurements);
    if (!tagger) return;
    Event event = event_of(window);
    tagger->tag(measurements, window, event);
    output.add(event);
  };
  Measurer measurer(options, deliver, call.run);
  std::vector<EventWindow> events;
  const auto take = [&](EventWindow&& window) {
    if (rate_hz) resample(window, *rate_hz, call.run);
    pairs_events ? events.push_back(std::move(window)) : measurer.add(std::move(window), choice.detects());
  };
  choice.read(inputs, pairs_events ? FileRoles::kEvents : FileRoles::kTraces, take, call.run);
  if (pairs_events) {
    for (EventWindow& window : by_sensor(std::move(events), sensors)) measurer.add(std::move(window), false);
  }
  measurer.finish();
  if (output.is(".cc")) double_differences.write(output);
  if (output.is(".svg")) output.write(picture.svg());
  if (picture.left_out() > 0)
    notify(call.run, "the picture has the first {} pairs, and leaves out {}", PairPicture::kMaxPairs,
           picture.left_out());
  output.publish(call.run);
  return inputs.was_complete();
}

}  // namespace skimdex::seismic
