#pragma once

#include <unordered_map>

#include "rootio/class_layouts.h"

class TLeaf;

namespace skimdex::rootio {

/// Maps a TLeaf, or the TBranch of a split collection, to its column, which later branches may use as a counter.
using CounterColumns = std::unordered_map<const void*, std::size_t>;

/// Returns the layout of a branch that stores bytes itself. The nodes are not yet numbered. For a leaf list, the top
/// node is an object with one child for each leaf.
EntryLayout layout_of(TBranch& branch, ClassLayouts& classes, const CounterColumns& counters);

/// The parts of a leaf's declaration, such as `x[n][3]/d[0,1,8]`. They point into the leaf.
struct LeafDeclaration {
  std::string_view name;
  std::string_view dimensions;
  /// What follows the slash.
  std::string_view type;
};
LeafDeclaration declaration_of(const TLeaf& leaf);

/// Returns a branch's name without the dimensions of its array. Other brackets stay, as in a branch `cell[1]` that
/// holds one number. `is_top` says whether the branch has no parent.
std::string_view name_of_branch(TBranch& branch, bool is_top);

}  // namespace skimdex::rootio
