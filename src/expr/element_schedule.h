#pragma once

#include "expr/value.h"

namespace skimdex::expr {

/// Runs a loop of one variable: its items are the elements of each row in turn, and a chunk has some whole rows.
class ElementSchedule {
 public:
  explicit ElementSchedule(const Positions& counts) : offsets_(offsets_from(counts)) {}

  /// Moves to the next chunk. Returns false after the last. There is always one, even if it is empty.
  bool next_chunk();
  [[nodiscard]] std::size_t items() const { return chunk_offsets_->back(); }
  /// Where the items of each row of the chunk start.
  [[nodiscard]] const std::shared_ptr<const Positions>& chunk_offsets() const { return chunk_offsets_; }
  /// Returns the row of each item of the chunk.
  const Positions& rows_of_items();
  /// Returns each item's element of `array`. `array_rows` gives the row of `array` for each of the loop's rows, and is
  /// null if they are the same.
  Value elements(const Value& array, const Positions* array_rows);

 private:
  std::shared_ptr<const Positions> offsets_;
  std::uint32_t first_row_ = 0;
  std::uint32_t end_row_ = 0;
  std::shared_ptr<const Positions> chunk_offsets_;
  Positions rows_of_items_;
  /// Where elements() last took the chunk's elements from, and for which shape.
  Positions sources_;
  std::shared_ptr<const Positions> source_offsets_;
  const Positions* source_rows_ = nullptr;
};

}  // namespace skimdex::expr
