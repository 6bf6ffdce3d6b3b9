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
  /// An array's length is `multiplier` times the count of `varying` if that is set, or else of the column `counter`.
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
