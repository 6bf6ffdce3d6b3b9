// The inner loop of binning, compiled for each vector target and chosen at run time.
#pragma once

#include <cstdint>
#include <span>

namespace skimdex::aggregate {

inline constexpr std::uint32_t kNoGuess = UINT32_MAX;

/// Returns how many bins of the width 1 / `bins_in_unit` a value lies past the first edge. Rounding and all, the result
/// never falls as the value rises. So a value whose place lies between those of two edges lies between the edges too.
inline double place_among_bins(double value, double first_edge, double bins_in_unit) {
  return (value - first_edge) * bins_in_unit;
}

/// Guesses each value's bin by place_among_bins(), and checks that against the edges where it lies within `slack` of a
/// whole number. Each edge's place must lie that near to its index. Writes the number of edges at or below the value,
/// or kNoGuess for a wrong guess or NaN. Returns whether it wrote kNoGuess.
bool guess_bins(std::span<const double> edges, double bins_in_unit, double slack, std::span<const double> values,
                std::uint32_t* bins);

}  // namespace skimdex::aggregate
