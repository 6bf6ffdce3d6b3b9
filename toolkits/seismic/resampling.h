// Band-limited interpolation between samples.
#pragma once

#include "seismic/traces.h"
#include "skimdex/run_options.h"

namespace skimdex::seismic {

inline constexpr int kLanczosLobes = 12;

/// Returns the Lanczos kernel, a windowed sinc that is 0 from kLanczosLobes on.
double lanczos(double x);

/// Returns the signal at the fractional index `position`, where `sample(i)` gives its samples. A `stretch` above 1
/// lowers the cut-off frequency by that factor.
template <typename Sample>
double interpolated(double position, double stretch, const Sample& sample) {
  const double reach = kLanczosLobes * stretch;
  double sum = 0;
  double weights = 0;
  for (auto i = static_cast<std::int64_t>(std::ceil(position - reach)); static_cast<double>(i) < position + reach;
       ++i) {
    const double weight = lanczos((static_cast<double>(i) - position) / stretch);
    sum += weight * sample(i);
    weights += weight;
  }
  return sum / weights;
}

/// Brings each trace to `rate_hz`, with its start unchanged. What the new rate cannot hold is filtered out first.
void resample(EventWindow& window, double rate_hz, const RunOptions& run);

}  // namespace skimdex::seismic
