// The usual best candidate is the combination whose mass is nearest to that of a resonance. This finds it in one pass,
// with every sum in a register, and gives just what the general loop would.
#pragma once

#include "expr/value.h"

namespace skimdex::expr {

struct NearestMassSearch {
  /// The px, py, pz and energy of the particles. They have the same offsets.
  std::array<const double*, 4> components{};
  const Positions* offsets = nullptr;
  /// Two or three.
  int arity = 2;
  double mass = 0;
};

/// For each of `rows`, writes the best combination to `codes[row]`, packed as bits_of_position() says, or -1 if there
/// is none. `rows` must be sorted by their number of particles, most first, and each must have enough for a
/// combination.
void find_nearest_masses(const NearestMassSearch& search, std::span<const std::uint32_t> rows, std::int64_t* codes);

}  // namespace skimdex::expr
