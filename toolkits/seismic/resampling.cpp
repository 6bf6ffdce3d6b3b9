#include "seismic/resampling.h"

#include <numbers>

#include "base/report.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

void resample_trace(Trace& trace, double rate_hz, const RunOptions& run) {
  const double step = std::exchange(trace.rate_hz, rate_hz) / rate_hz;
  if (step == 1 || trace.samples.empty()) return;
  const auto last = static_cast<std::int64_t>(trace.samples.size()) - 1;
  const double count = std::floor(static_cast<double>(last) / step + 1e-6) + 1;
  if (count > kMaxWindowSamples || count < 2) {
    fail(ErrorCode::kBadRequest, "at {} Hz, a window of {} would have {} samples, and may have 2 to {}", rate_hz,
         trace.sensor, count, kMaxWindowSamples);
  }
  // The cut-off lies below half the new rate, so that the filter's flank does not fold back.
  const double stretch = step > 1 ? 1.15 * step : 1;
  // The offset is taken out, so that a flat trace stays exactly flat.
  const double offset = trace.samples[0];
  const auto sample = [&](std::int64_t i) { return trace.samples[std::clamp<std::int64_t>(i, 0, last)] - offset; };
  Buffer<double> samples(static_cast<std::size_t>(count), 0);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (i % 4096 == 0) throw_if_cancelled(run);
    samples[i] = offset + interpolated(static_cast<double>(i) * step, stretch, sample);
  }
  trace.samples = std::move(samples);
}

}  // namespace

double lanczos(double x) {
  constexpr int kStepsInLobe = 1024;
  static const std::vector<double> kTable = [] {
    std::vector<double> table(kLanczosLobes * kStepsInLobe + 2);
    table[0] = 1;
    for (int i = 1; i < kLanczosLobes * kStepsInLobe; ++i) {
      const double angle = std::numbers::pi * i / kStepsInLobe;
      table[i] = kLanczosLobes * std::sin(angle) * std::sin(angle / kLanczosLobes) / (angle * angle);
    }
    return table;
  }();
  const double position = std::min<double>(std::abs(x), kLanczosLobes) * kStepsInLobe;
  const auto index = static_cast<std::size_t>(position);
  return kTable[index] + (position - static_cast<double>(index)) * (kTable[index + 1] - kTable[index]);
}

void resample(EventWindow& window, double rate_hz, const RunOptions& run) {
  tasks::parallel_for_each(window.traces.size(), run,
                           [&](std::size_t i) { resample_trace(window.traces[i], rate_hz, run); });
}

}  // namespace skimdex::seismic
