// The inner loops of detection and correlation, on the CPU's widest vectors.
#pragma once

#include <array>
#include <span>

#include "seismic/band_pass.h"

namespace skimdex::seismic {

/// The maximum number of floats in a SIMD vector. Arrays are padded to a multiple of it.
inline constexpr std::size_t kPadding = 16;
/// The number of pairs with a common trace that are multiplied in one pass over that trace.
inline constexpr std::size_t kPairsAtOnce = 4;

/// Sets out[i] to the sum over `blocks` of conj(a[i]) × b. Each block has `floats` values, as complex pairs.
void sum_cross_spectra(const std::array<const float*, kPairsAtOnce>& a, const float* b, std::size_t blocks,
                       std::size_t floats, const std::array<float*, kPairsAtOnce>& out);

/// Converts between the spectrum of 2 × `half` reals and that of the same memory read as complex numbers. With p =
/// in[k] and q = conj(in[half - k]), out[k] is p + q + twiddles[k] × (p - q), for k below `half`.
void fold_spectrum(const float* in, const float* twiddles, std::size_t half, float* out);

/// Sets out[k] to the sum of a[n] × b[n + k] over n below `count`. `out` needs room for `lags` + 3 values.
void correlate_directly(const float* a, const float* b, std::size_t count, std::size_t lags, float* out);

/// The number of sensors that are filtered at once, one in each SIMD lane.
inline constexpr std::size_t kLanes = 8;
using Lanes = std::array<double, kLanes>;

struct LaneState {
  std::array<BandPass::Section<Lanes>, 4> sections;
  Lanes short_weight;
  Lanes long_weight;
  Lanes short_mean;
  Lanes long_mean;
  /// The largest amount by which the short mean has exceeded `ratio` times the long mean.
  Lanes excess;
};

struct LaneSample {
  /// On input this is the sample, and on output the square of the filtered sample.
  Lanes value;
  Lanes short_mean;
  Lanes long_mean;
};

/// Applies the band-pass, and updates the recursive STA and LTA. The results are bit-identical on all CPUs.
void filter_and_average(LaneState& state, bool is_filtered, double ratio, std::span<LaneSample> samples);

/// Returns the index of the first maximum, comparing absolute values if `takes_magnitude`.
std::size_t index_of_peak(const float* values, std::size_t count, bool takes_magnitude);

}  // namespace skimdex::seismic
