#include "seismic/trace_events.h"

#include <cstring>

#include "base/text.h"
#include "records/field.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

constexpr std::string_view kWave = "wave_";
constexpr std::uint64_t kMaxChannels = 100'000;
/// Neighbouring channels share a CPU cache line, so one thread converts this many together.
constexpr std::size_t kChannelsAtOnce = 16;

std::optional<std::int64_t> int_field(const Event& event, const std::string& name) {
  const FieldValue* value = event.find(name);
  if (!records::is_present(value)) return std::nullopt;
  const std::optional<expr::Wide> number = records::integer_of(*value);
  if (!number || *number > INT64_MAX) fail(ErrorCode::kDamaged, "its {} must be a whole number", name);
  return static_cast<std::int64_t>(*number);
}

Buffer<double> samples_in(const Field& field) {
  Buffer<double> samples;
  for (const Scalar& element : std::get<std::vector<Scalar>>(field.value)) {
    samples.push_back(std::visit(
        [&]<typename Held>(const Held& held) -> double {
          if constexpr (std::is_arithmetic_v<Held>) return held;
          if constexpr (std::is_same_v<Held, std::string>)
            fail(ErrorCode::kDamaged, "{} holds text, and no samples", field.name);
          return NAN;
        },
        element));
  }
  return samples;
}

/// Adds the field's traces. A two-dimensional branch arrives flattened, and gives one trace for each row.
void add_traces(const Field& field, const std::string& name, const records::BatchColumn* column,
                std::vector<Trace>& traces) {
  Buffer<double> samples = samples_in(field);
  if (column == nullptr || column->info.inner_sizes.empty())
    return traces.push_back({name, kFollowsOn, 0, std::move(samples)});
  const std::size_t length = column->info.inner_sizes[0];
  if (column->info.inner_sizes.size() > 1 || length == 0 || samples.size() / length > length)
    fail(ErrorCode::kDamaged, "{} must be [sensors][samples], with more samples than sensors", field.name);
  for (std::size_t row = 0; row < samples.size() / length; ++row) {
    traces.push_back({fmt::format("{}_{}", name, row), kFollowsOn, 0, Buffer<double>(length)});
    std::copy_n(&samples[row * length], length, traces.back().samples.data());
  }
}

}  // namespace

TraceLayout TraceLayout::of(pipeline::StepReader& settings, const Sensors& sensors) {
  TraceLayout layout{settings.list("branches"), positive_setting(settings, "rate")};
  if (const std::string time = settings.text("first_time"); !time.empty())
    layout.first_time = time_setting(time, "first_time");
  const std::uint64_t channels = settings.number("channels").value_or(0);
  if (channels == 0) return layout;
  if (channels > kMaxChannels) fail(ErrorCode::kBadRequest, "there may be up to {} channels", kMaxChannels);
  if (!layout.rate_hz) fail(ErrorCode::kBadRequest, "raw samples need a rate, in Hz");
  layout.channels = sensors.names_of_channels(channels);
  return layout;
}

std::vector<pipeline::FieldNeed> TraceLayout::needs() const {
  std::vector<pipeline::FieldNeed> all;
  for (const std::string& name : branches.empty() ? std::vector<std::string>{"*"} : branches)
    all.push_back(pipeline::FieldNeed::of(name));
  for (const char* glob : {"name_*", "rate_hz*", "start_ns*", "time_ns", "event"}) all.push_back({glob, true, false});
  return all;
}

std::vector<Trace> TraceLayout::traces_in(std::string_view frames, const RunOptions& run) const {
  const std::size_t stride = frame_bytes();
  const std::size_t count = frames.size() / stride;
  std::vector<Trace> traces;
  traces.reserve(channels.size());
  for (const std::string& name : channels) traces.push_back({name, kFollowsOn, *rate_hz, Buffer<double>(count)});
  tasks::parallel_for_each((channels.size() + kChannelsAtOnce - 1) / kChannelsAtOnce, run, [&](std::size_t group) {
    constexpr std::size_t kFramesAtOnce = 256;
    for (std::size_t first = 0; first < count; first += kFramesAtOnce) {
      for (std::size_t i = group * kChannelsAtOnce; i < std::min((group + 1) * kChannelsAtOnce, channels.size()); ++i) {
        double* out = traces[i].samples.data();
        for (std::size_t frame = first; frame < std::min(count, first + kFramesAtOnce); ++frame) {
          std::int16_t sample = 0;
          std::memcpy(&sample, &frames[frame * stride + i * sizeof sample], sizeof sample);
          out[frame] = sample;
        }
      }
    }
  });
  return traces;
}

void TraceLayout::keep_chosen(std::vector<Trace>& traces) const {
  if (!branches.empty())
    std::erase_if(traces, [&](const Trace& each) { return !any_glob_matches(branches, each.sensor); });
}

Piece TraceLayout::piece_of(const records::EventBatch& batch, std::uint32_t row, std::int64_t number,
                            const RunOptions& run) const {
  const Event& event = batch.events[row];
  Piece piece{int_field(event, "event").value_or(number), int_field(event, "time_ns"), {}, first_time.value_or(0)};
  if (!channels.empty()) {
    if (event.raw.size() % frame_bytes() != 0)
      fail(ErrorCode::kDamaged, "its {} raw bytes are no whole frames of {} channels", event.raw.size(),
           channels.size());
    piece.traces = traces_in(event.raw, run);
    keep_chosen(piece.traces);
  }
  const bool has_waves =
      std::ranges::any_of(event.fields, [](const Field& each) { return each.name.starts_with(kWave); });
  for (const Field& field : event.fields) {
    const bool is_wave = field.name.starts_with(kWave);
    const bool is_chosen = branches.empty() ? is_wave || !has_waves : any_glob_matches(branches, field.name);
    if (!is_chosen || !std::holds_alternative<std::vector<Scalar>>(field.value)) continue;
    if (channels.empty()) {
      add_traces(field, field.name.substr(is_wave ? kWave.size() : 0), batch.column(field.name), piece.traces);
    } else if (event.raw.empty()) {
      fail(ErrorCode::kDamaged, "it has arrays and no raw bytes, so leave out `channels`");
    }
  }
  if (piece.traces.empty()) fail(ErrorCode::kDamaged, "it has no array of samples; raw bytes need `channels`");
  for (Trace& trace : piece.traces) {
    const FieldValue* rate = event.find("rate_hz_" + trace.sensor);
    if (!records::is_present(rate)) rate = event.find("rate_hz");
    if (!records::is_present(rate) && !rate_hz)
      fail(ErrorCode::kDamaged, "it has no field rate_hz, so give a rate, in Hz");
    trace.rate_hz = records::is_present(rate) ? records::real_of(*rate).value_or(NAN) : *rate_hz;
    trace.start =
        int_field(event, "start_ns_" + trace.sensor).value_or(int_field(event, "start_ns").value_or(kFollowsOn));
    if (needs_starts && trace.start == kFollowsOn)
      fail(ErrorCode::kDamaged, "it needs a field start_ns, since this source may leave pieces out");
    // A branch's name cannot hold every character.
    if (const FieldValue* name = event.find("name_" + trace.sensor); records::is_present(name))
      trace.sensor = records::plain_text(*name);
  }
  return piece;
}

Event event_of(const EventWindow& window) {
  Event event{{{"event", window.event}, {"time", seconds_of(window.time)}, {"time_ns", window.time}}, {"event"}};
  if (!window.triggers.empty()) {
    event.set("duration_s", seconds_of(window.duration()));
    event.set("sensors", std::ssize(window.triggers));
    event.set("peak_ratio", window.peak_ratio());
    event.set("first_sensor", window.triggers[0].sensor);
  }
  double amplitude = 0;
  for (const Trace& trace : window.traces) {
    double low = NAN;
    double high = NAN;
    for (const double sample : trace.samples) {
      low = std::fmin(low, sample);
      high = std::fmax(high, sample);
    }
    amplitude = std::fmax(amplitude, high / 2 - low / 2);
    const std::optional<records::Nanoseconds> onset = window.onset_of(trace);
    if (!window.triggers.empty())
      event.fields.push_back({"onset_s_" + trace.sensor, onset ? seconds_of(*onset - window.time) : NAN});
    event.fields.push_back({"name_" + trace.sensor, trace.sensor});
    event.fields.push_back({"start_ns_" + trace.sensor, trace.start});
    event.fields.push_back({"rate_hz_" + trace.sensor, trace.rate_hz});
    event.fields.push_back(
        {std::string(kWave) + trace.sensor, std::vector<Scalar>(trace.samples.begin(), trace.samples.end())});
  }
  event.set("amplitude", amplitude);
  return event;
}

}  // namespace skimdex::seismic
