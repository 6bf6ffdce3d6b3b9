// The inner loop of binning, compiled for each vector target and chosen at run time.
#pragma once

#include <cstdint>
#include <span>

namespace skimdex::aggregate {

inline constexpr std::uint32_t kNoGuess = UINT32_MAX;

/// Guesses each value's bin as if all bins had the width 1 / `bins_in_unit`, and checks that against the edges. Writes
/// the number of edges at or below the value, or kNoGuess for a wrong guess or NaN. Returns whether it wrote kNoGuess.
bool guess_bins(std::span<const double> edges, double bins_in_unit, std::span<const double> values,
                std::uint32_t* bins);

}  // namespace skimdex::aggregate
