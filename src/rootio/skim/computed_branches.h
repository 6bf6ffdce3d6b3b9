// Computed columns as branches of a TTree. A number is a leaf, and a list with a counter an array of leaves, as in
// NanoAOD. A text is a std::string, and any other list a std::vector.
#pragma once

#include "rootio/skim/column_feed.h"

class TBranch;
class TTree;

namespace skimdex::rootio {

/// Adds an empty branch. Its counter must be in the tree already.
TBranch& add_computed_branch(const ColumnForm& form, TTree& tree);

/// Returns the entries as that branch stores them.
cache::RawColumn raw_entries_of(const ColumnForm& form, const ColumnSlice& slice, bool is_counter);

}  // namespace skimdex::rootio
