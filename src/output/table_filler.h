#pragma once

#include "output/table_layout.h"
#include "query/columns.h"

namespace skimdex::output {

/// Turns the rows of a listing of TableLayout::requests() into batches of TableLayout::forms(). Throws, with the
/// column's name, if a value cannot be written exactly.
class TableFiller {
 public:
  /// The layout must outlive the filler.
  explicit TableFiller(const TableLayout& layout) : layout_(layout) { start_batch(); }

  void add(const Rows::Data& rows);
  /// Returns whether the batch is large enough to hand on.
  [[nodiscard]] bool is_full() const;
  /// Returns the rows since the last call.
  TypedBatch take();

 private:
  void start_batch();

  const TableLayout& layout_;
  /// It has a column for each of TableLayout::columns(), with nulls.
  TypedBatch batch_;
};

}  // namespace skimdex::output
