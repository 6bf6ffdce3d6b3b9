#pragma once

#include <unordered_map>

#include "rootio/class_layouts.h"

namespace skimdex::rootio {

/// Maps a TLeaf, or the TBranch of a split collection, to its column, which later branches may use as a counter.
using CounterColumns = std::unordered_map<const void*, std::size_t>;

/// Returns the layout of a branch that stores bytes itself. The nodes are not yet numbered. For a leaf list, the top
/// node is an object with one child for each leaf.
EntryLayout layout_of(TBranch& branch, ClassLayouts& classes, const CounterColumns& counters);

/// Strips array dimensions from a name: `x[2][3]` becomes `x`.
std::string_view without_dimensions(std::string_view name);

}  // namespace skimdex::rootio
