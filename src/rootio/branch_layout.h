#pragma once

#include <unordered_map>

#include "rootio/class_layouts.h"

namespace skimdex {

/// The columns that can count for later branches, by their TLeaf or, for a split collection, its TBranch.
using CounterColumns = std::unordered_map<const void*, std::size_t>;

/// The layout of a branch that has cells of its own. Its parts are not yet numbered. For a list of leaves, the top
/// part is an object with one part for each leaf.
CellLayout layout_of(TBranch& branch, ClassLayouts& classes, const CounterColumns& counters);

/// `x` for `x[2][3]`.
std::string_view without_dimensions(std::string_view name);

}  // namespace skimdex
