#include "seismic/tdoa.h"

#include <numeric>

#include "seismic/kernels.h"
#include "seismic/recording.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

using Problem = Measurement::Problem;

/// Sums `term(value)` in independent partial sums, so that one addition need not wait for the previous one.
template <typename Term>
double sum_of(std::span<const double> values, const Term& term) {
  std::array<double, 8> sums{};
  const std::size_t whole = values.size() / sums.size() * sums.size();
  for (std::size_t i = 0; i < whole; i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += term(values[i + lane]);
  }
  for (const double value : values.subspan(whole)) sums[0] += term(value);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Filters the trace, and scales it to a mean of 0 and an energy of 1, so that floats suffice for any amplitude.
Problem normalise(const Trace& trace, const std::optional<Band>& band, Buffer<float>& out) {
  std::span<const double> values = trace.samples;
  if (values.empty()) return Problem::kNoData;
  // Summing differences from the first sample gives exactly 0 for a flat trace.
  const double first = values[0];
  double mean =
      first + sum_of(values, [=](double value) { return value - first; }) / static_cast<double>(values.size());
  if (!std::isfinite(mean)) return Problem::kGap;
  Buffer<double> filtered;
  if (band) {
    BandPass filter = BandPass::of(*band, trace.rate_hz, trace.sensor);
    filtered.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) filtered[i] = filter.next(values[i] - mean);
    values = filtered;
    mean = 0;
  }
  const double energy = sum_of(values, [=](double value) { return (value - mean) * (value - mean); });
  if (!std::isnormal(energy)) return energy < 1 ? Problem::kFlat : Problem::kGap;
  const double scale = 1 / std::sqrt(energy);
  out.resize(values.size());
  std::ranges::transform(values, out.begin(), [=](double value) { return static_cast<float>((value - mean) * scale); });
  return Problem::kNone;
}

void require_equal_rates(const Trace& a, const Trace& b) {
  const auto samples = static_cast<double>(std::max(a.samples.size(), b.samples.size()));
  // The traces may drift apart by a hundredth of a sample.
  if (std::abs(a.rate_hz / b.rate_hz - 1) * samples <= 0.01) return;
  fail(ErrorCode::kBadRequest,
       "unequal sampling rates: {} has {} Hz, and {} has {} Hz; give resample a rate, or list the pairs", a.sensor,
       a.rate_hz, b.sensor, b.rate_hz);
}

/// Places traces on a common grid. Traces that overlap in time are aligned by time, and others by their starts.
class TraceAlignment {
 public:
  explicit TraceAlignment(const std::vector<Trace>& traces) : traces_(traces) {
    std::vector<TimeSpan> spans;
    spans.reserve(traces.size());
    for (const Trace& trace : traces)
      spans.push_back(trace.samples.empty() ? TimeSpan() : TimeSpan{trace.start, trace.end()});
    origins_ = common_starts(spans);
  }

  [[nodiscard]] std::int64_t offset(std::size_t trace) const { return grid(trace).index_near(traces_[trace].start); }
  /// Returns whether a pair is invalid for lack of overlap. Two traces alone, or of one sensor, may be two tremors.
  [[nodiscard]] bool are_apart(const TracePair& pair, bool are_of_one_tremor) const {
    const Trace& a = traces_[pair.a];
    const Trace& b = traces_[pair.b];
    const auto id_of = [](const Trace& trace) { return trace.sensor.substr(trace.sensor.rfind(':') + 1); };
    return (a.end() <= b.start || b.end() <= a.start) &&
           (are_of_one_tremor || (traces_.size() > 2 && id_of(a) != id_of(b)));
  }
  /// Returns the difference of arrival times that a lag of 0 on the grid stands for.
  [[nodiscard]] double shift_s(const TracePair& pair) const { return seconds_of(zero_of(pair.b) - zero_of(pair.a)); }

 private:
  [[nodiscard]] TraceSegment grid(std::size_t trace) const { return {origins_[trace], traces_[trace].rate_hz}; }
  [[nodiscard]] records::Nanoseconds zero_of(std::size_t trace) const {
    return traces_[trace].start - nanoseconds_of(static_cast<double>(offset(trace)) / traces_[trace].rate_hz);
  }

  const std::vector<Trace>& traces_;
  std::vector<records::Nanoseconds> origins_;
};

double lag_limit(const TdoaOptions& options, const std::vector<Position>& positions, const TracePair& pair,
                 double rate_hz) {
  double limit = options.max_lag_s ? std::floor(*options.max_lag_s * rate_hz + 1e-6) : HUGE_VAL;
  if (limit < 1) fail(ErrorCode::kBadRequest, "max_lag is less than one sample, which is {} s", 1 / rate_hz);
  // A source in line with the two has the greatest lag, and its peak still needs a sample on either side.
  if (options.velocity_m_s)
    limit = std::min(limit,
                     std::ceil(distance(positions[pair.a], positions[pair.b]) / *options.velocity_m_s * rate_hz) + 2);
  return limit;
}

/// Finds the peak, and refines its lag with a parabola. `out.first_lag_s` must already be set.
void read_peak(std::span<const float> sequence, double rate_hz, const TdoaOptions& options, Measurement& out) {
  if (options.keeps_sequences) out.sequence.append(sequence);
  const std::size_t place = index_of_peak(sequence.data(), sequence.size(), options.takes_magnitude);
  const double peak = std::clamp<double>(sequence[place], -1, 1);
  const double height = options.takes_magnitude ? std::abs(peak) : peak;
  constexpr double kRounding = 1e-5;
  out.coefficient = std::round(peak * 1e6) / 1e6;
  out.problem = height < kRounding                           ? Problem::kNoPeak
                : place == 0 || place + 1 == sequence.size() ? Problem::kAtEdge
                : height < options.min_coefficient           ? Problem::kWeak
                                                             : Problem::kNone;
  if (out.problem != Problem::kNone) return;
  const double before = double{sequence[place - 1]} - sequence[place];
  const double after = double{sequence[place + 1]} - sequence[place];
  // The lag is rounded to a picosecond, beyond which the digits are noise.
  const double lag_s =
      out.first_lag_s + (static_cast<double>(place) + 0.5 * (before - after) / (before + after)) / rate_hz;
  out.lag_s = std::round(lag_s * 1e12) / 1e12;
}

}  // namespace

TdoaOptions TdoaOptions::of(pipeline::StepReader& settings, const std::string& pairs_key, Sensors sensors) {
  TdoaOptions options;
  options.pairs = PairChoice::of(settings, pairs_key);
  options.sensors = std::move(sensors);
  options.max_lag_s = positive_setting(settings, "max_lag");
  options.velocity_m_s = positive_setting(settings, "velocity");
  options.band = Band::of(settings);
  options.takes_magnitude = settings.flag("abs");
  options.min_coefficient = real_setting(settings, "min_coefficient").value_or(0);
  if (options.velocity_m_s ? options.sensors.names.empty() : !options.max_lag_s)
    fail(ErrorCode::kBadRequest, "limit the lag by max_lag, or by a velocity and sensors");
  return options;
}

std::string Measurement::reason(const EventWindow& window) const {
  const std::string& sensor = window.traces[bad_trace].sensor;
  switch (problem) {
    case Problem::kNoData: return sensor + " has no samples in the window";
    case Problem::kGap: return sensor + " has a gap or NaN in the window, or does not fill it";
    case Problem::kFlat: return sensor + " is flat";
    case Problem::kApart: return "the two do not overlap in time";
    case Problem::kAtEdge: return "the peak is at the edge of the lag range";
    case Problem::kNoPeak: return "there is no positive peak";
    case Problem::kWeak: return "the peak is below min_coefficient";
    default: return {};
  }
}

Measurements measure(const EventWindow& window, const TdoaOptions& options, const RunOptions& run) {
  const std::vector<Trace>& traces = window.traces;
  std::vector<Position> positions;
  if (!options.sensors.names.empty() && (options.velocity_m_s || options.pairs.neighbours > 0)) {
    for (const Trace& trace : traces)
      positions.push_back(options.sensors.positions[options.sensors.number_of(trace.sensor)]);
  }
  const std::vector<TracePair> pairs = options.pairs.among(traces, positions);
  std::vector<std::uint8_t> is_paired(traces.size());
  for (const TracePair& pair : pairs) is_paired[pair.a] = is_paired[pair.b] = 1;
  const TraceAlignment alignment(traces);
  std::vector<PlacedSamples> placed(traces.size());
  std::vector<Problem> problems(traces.size());
  tasks::parallel_for_each(traces.size(), run, [&](std::size_t i) {
    if (is_paired[i] != 0) problems[i] = normalise(traces[i], options.band, placed[i].samples);
    if (!placed[i].samples.empty()) placed[i].offset = alignment.offset(i);
  });

  Measurements all(pairs.size());
  std::vector<TracePair> valid_pairs;
  // These are the measurement and the maximum lag of each valid pair.
  std::vector<std::pair<Measurement*, std::size_t>> targets;
  std::size_t max_lag = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto [a, b] = pairs[i];
    if (problems[a] != Problem::kNoData && problems[b] != Problem::kNoData) require_equal_rates(traces[a], traces[b]);
    const std::uint32_t bad_trace = problems[a] != Problem::kNone ? a : b;
    all[i] = {a, b, problems[bad_trace], bad_trace};
    if (all[i].problem == Problem::kNone && alignment.are_apart(pairs[i], options.velocity_m_s.has_value()))
      all[i].problem = Problem::kApart;
    if (all[i].problem != Problem::kNone) continue;
    const std::size_t length =
        std::max(placed[a].offset + placed[a].samples.size(), placed[b].offset + placed[b].samples.size());
    const double limit =
        std::min(lag_limit(options, positions, pairs[i], traces[a].rate_hz), static_cast<double>(length - 1));
    all[i].first_lag_s = alignment.shift_s(pairs[i]) - limit / traces[a].rate_hz;
    valid_pairs.push_back(pairs[i]);
    max_lag = std::max(max_lag, targets.emplace_back(&all[i], limit).second);
  }
  const auto take = [&](std::size_t pair, std::span<const float> sequence) {
    const auto [out, limit] = targets[pair];
    read_peak(sequence.subspan(max_lag - limit, 2 * limit + 1), traces[out->a].rate_hz, options, *out);
  };
  correlate(placed, valid_pairs, max_lag, take, run);
  return all;
}

}  // namespace skimdex::seismic
