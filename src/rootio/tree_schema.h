#pragma once

#include <deque>

#include "rootio/basket_reader.h"
#include "rootio/entry_layout.h"

namespace skimdex::rootio {

/// Where a column's values and lengths come from.
struct ColumnOrigin {
  /// An index into TreeSchema::branches.
  std::size_t branch = 0;
  /// The node that holds the values, or null for an opaque column.
  const LayoutNode* values = nullptr;
  /// Set instead for a column of row lengths, whose values are this node's counts.
  const LayoutNode* counted = nullptr;
  /// An array's length is `multiplier` times the count of `varying`, or the value of the column `counter`, or the sum
  /// of the column `row_lengths`, whichever is set.
  std::optional<std::size_t> row_lengths;
  const LayoutNode* varying = nullptr;
  std::optional<std::size_t> counter;
  std::uint32_t multiplier = 1;
};

/// The columns of a TTree, in the order of its branches.
struct TreeSchema {
  std::deque<BranchLayout> branches;
  std::vector<ColumnInfo> columns;
  std::vector<ColumnOrigin> origins;
};

/// Lists a tree's columns. Reads the first basket of each object branch, and more while a TObjArray stays empty.
TreeSchema schema_of(SourceFile& file, TTree& tree, BasketReader& baskets);

}  // namespace skimdex::rootio
