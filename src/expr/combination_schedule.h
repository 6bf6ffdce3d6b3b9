#pragma once

#include <map>

#include "expr/kernels.h"
#include "expr/value.h"

namespace skimdex::expr {

/// The most combinations that the loops of one event may run over, one inside the other.
inline constexpr double kMaxCombinations = 1e8;

/// Returns the number of ways to choose `arity` of `count` positions.
double combinations_of(std::uint32_t count, int arity);

/// Runs a loop over combinations for many rows in step, and hands its items out in chunks of bounded size.
///
/// Each row is a lane, and the lanes are sorted by their number of elements, most first. The lanes that have the
/// positions (i, j, k) are therefore the first so many, which is a Run. Arrays are rearranged so that element i of all
/// lanes is contiguous, and so the items of a run are read with no gather. Each lane meets its own combinations in
/// Python's order.
class CombinationSchedule {
 public:
  /// `counts` has the number of elements of each row. The loop runs over each combination of `arity` of them.
  CombinationSchedule(const Positions& counts, int arity);

  /// Moves to the next chunk. Returns false after the last. There is always one, even if it is empty.
  bool next_chunk();
  [[nodiscard]] std::span<const Run> runs() const { return runs_; }
  [[nodiscard]] std::size_t items() const { return items_; }
  /// Returns the row of each item of the chunk.
  const Positions& rows_of_items();

  /// Returns the row of each lane. Rows with too few elements for a combination have no lane.
  [[nodiscard]] const Positions& rows_of_lanes() const { return order_; }

  /// Returns `array` arranged by lanes, as Run::starts needs it. `array_rows` gives the row of `array` for each of the
  /// loop's rows, and is null if they are the same. `array` must not change or move while the loop runs.
  const Value& by_lanes(const Value& array, const Positions* array_rows);
  /// Returns each item's element at the position `slot`, of an array that by_lanes() has arranged.
  [[nodiscard]] Value elements(const Value& arranged, int slot) const;

 private:
  /// Once the last position has reached its end, moves the others on, or else moves to the next tile.
  void advance();

  int arity_;
  Positions order_;
  /// For each position, the number of lanes that have it, and where their elements start in an array by lanes.
  Positions lanes_at_;
  Positions starts_;

  /// The lanes are taken a tile at a time, so that their elements stay in the CPU's cache.
  std::uint32_t tile_ = 0;
  std::uint32_t count_in_tile_ = 0;
  std::array<std::uint32_t, kMaxArity> positions_{};
  bool has_started_ = false;

  Buffer<Run> runs_;
  std::size_t items_ = 0;
  Positions rows_of_items_;

  std::map<const Value*, Value> by_lanes_;
  /// Where by_lanes() last took its elements from, and for which shape.
  Positions sources_;
  std::shared_ptr<const Positions> source_offsets_;
  const Positions* source_rows_ = nullptr;
};

}  // namespace skimdex::expr
