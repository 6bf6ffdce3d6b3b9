// The inner loops of correlation, on the CPU's widest vectors.
#pragma once

#include <array>
#include <cstddef>

namespace skimdex::seismic {

/// No vector has more floats. Arrays are padded to a multiple of it.
inline constexpr std::size_t kPadding = 16;
/// So many pairs with one trace in common are multiplied in one pass over that.
inline constexpr std::size_t kPairsAtOnce = 4;

/// out[i] is the sum over `blocks` of conj(a[i]) × b. Each block has `floats`, which are complex numbers.
void sum_cross_spectra(const std::array<const float*, kPairsAtOnce>& a, const float* b, std::size_t blocks,
                       std::size_t floats, const std::array<float*, kPairsAtOnce>& out);

/// out[k] is the sum over n below `count` of a[n] × b[n + k]. It takes `lags` up to the next multiple of 4.
void correlate_directly(const float* a, const float* b, std::size_t count, std::size_t lags, float* out);

/// Of the first greatest value, or magnitude.
std::size_t place_of_peak(const float* values, std::size_t count, bool takes_magnitude);

}  // namespace skimdex::seismic
