// The inner loops of detection and correlation, on the CPU's widest vectors.
#pragma once

#include <array>
#include <span>

#include "seismic/band_pass.h"

namespace skimdex::seismic {

/// No vector has more floats. Arrays are padded to a multiple of it.
inline constexpr std::size_t kPadding = 16;
/// So many pairs with one trace in common are multiplied in one pass over that.
inline constexpr std::size_t kPairsAtOnce = 4;

/// out[i] is the sum over `blocks` of conj(a[i]) × b. Each block has `floats`, which are complex numbers.
void sum_cross_spectra(const std::array<const float*, kPairsAtOnce>& a, const float* b, std::size_t blocks,
                       std::size_t floats, const std::array<float*, kPairsAtOnce>& out);

/// Goes between the spectrum of 2 × `half` reals and that of the same memory read as complex numbers. With p = in[k]
/// and q = conj(in[half - k]), out[k] is p + q + turns[k] × (p - q), for k below `half`.
void fold_spectrum(const float* in, const float* turns, std::size_t half, float* out);

/// out[k] is the sum over n below `count` of a[n] × b[n + k]. It takes `lags` up to the next multiple of 4.
void correlate_directly(const float* a, const float* b, std::size_t count, std::size_t lags, float* out);

/// So many sensors are filtered side by side.
inline constexpr std::size_t kLanes = 8;
using Lanes = std::array<double, kLanes>;

struct LaneState {
  std::array<BandPass::Section<Lanes>, 4> sections;
  Lanes short_share;
  Lanes long_share;
  Lanes short_mean;
  Lanes long_mean;
  /// The most by which a short mean has exceeded `ratio` times the long one.
  Lanes excess;
};

struct LaneSample {
  /// The sample, which becomes the square of the filtered one.
  Lanes value;
  Lanes short_mean;
  Lanes long_mean;
};

/// Filters, and takes the recursive means. It rounds alike on all CPUs.
void filter_and_average(LaneState& state, bool is_filtered, double ratio, std::span<LaneSample> samples);

/// Of the first greatest value, or magnitude.
std::size_t place_of_peak(const float* values, std::size_t count, bool takes_magnitude);

}  // namespace skimdex::seismic
