// The inner loops on reals, compiled for each vector target and chosen at run time. They use only operations that are
// rounded exactly, and no fused multiply-add, so every target gives the same bits.
#pragma once

#include <array>

#include "expr/expr.h"

namespace skimdex::expr {

/// One operand of a kernel: `values`, or if that is null, `constant` throughout.
struct RealOperand {
  const double* values = nullptr;
  double constant = 0;
};

/// Applies kAdd, kSubtract, kMultiply, kDivide, kMinimum or kMaximum. `out` may be an operand.
void combine_reals(Op link, RealOperand a, RealOperand b, std::size_t count, double* out);
/// Applies a comparison, and writes 0 or 1 for each pair.
void compare_reals(Op link, RealOperand a, RealOperand b, std::size_t count, std::uint8_t* out);

enum class RealFunction : std::uint8_t {
  kAbs,
  kNegate,
  kSqrt,
  kSquare,
  /// These three are within a few units in the last place of the C library's, and several times as fast.
  kSin,
  kCos,
  kSinh,
  kWrapAngle,   ///< Brings an angle into [-π, π).
  kSignedSqrt,  ///< The root of the magnitude, with the argument's sign.
  kEnergy,      ///< Of pt, pz and mass. As in ROOT, a negative mass has a negative square.
  kMass,        ///< Of px, py, pz and energy.
};

/// `args` has one array for each argument. `out` may be one of them.
void apply_to_reals(RealFunction function, const double* const* args, std::size_t count, double* out);

/// Some consecutive lanes of a loop, all at the same positions. See CombinationSchedule.
struct Run {
  std::uint32_t first_lane = 0;
  std::uint32_t lanes = 0;
  /// The positions, packed as bits_of_position() says.
  std::int64_t code = 0;
  /// For each position, where the run's elements start in an array that is arranged by lanes.
  std::array<std::uint32_t, kMaxArity> starts{};
};

/// The kernels on runs may read and write this many bytes past the end of an array.
inline constexpr std::size_t kRunPadding = 64;

/// Copies each run's elements at the position `slot`, of `width` bytes each, one run after another.
void copy_runs(std::span<const Run> runs, int slot, const void* elements, std::size_t width, void* out);

/// The px, py, pz and energy of particles, arranged by lanes, and the position that a run takes them at.
struct VectorsOfRuns {
  std::array<const double*, 4> components{};
  int slot = 0;
};
/// Writes RealFunction::kMass of the sum of two or three four-vectors, added from left to right, for each item.
void mass_of_runs(std::span<const Run> runs, std::span<const VectorsOfRuns> terms, double* out);

/// Keeps each lane's least value in `best`, or with `wants_greatest` its greatest, and the code of its run in `codes`.
/// A NaN in `best` says that there is none yet. NaNs in `values` are skipped, and the first of equal values stays.
void keep_best_of_runs(std::span<const Run> runs, const double* values, bool wants_greatest, double* best,
                       std::int64_t* codes);

}  // namespace skimdex::expr
