// The cells that joining unlike files takes: numbers in a wider type, and stand-ins for branches that a file lacks.
#pragma once

#include <algorithm>

#include "cache/cells.h"
#include "rootio/skim/branch_form.h"

namespace skimdex {

template <typename T>
void store_big_endian(T value, char* out) {
  std::memcpy(out, &value, sizeof value);
  std::reverse(out, out + sizeof value);
}

/// The narrowest type that holds every value of both, if there is one.
std::optional<Type> common_type(Type first, Type second);

/// The type of the numbers in a branch of one leaf, or in a top-level vector. Otherwise Type::kOpaque.
Type number_type(const BranchForm& form);

/// `column` is of a branch with the given form. Throws if `wider` cannot hold one of its values.
CellColumn widen(const CellColumn& column, const BranchForm& form, Type wider);

/// The value in each cell of the counter that is leaf number `leaf` of a leaf list.
Buffer<std::int32_t> read_counts(const CellColumn& column, const BranchForm& form, std::size_t leaf);

/// Gives the values of an array's counter; none if its branch is absent too.
using CountSource = std::function<Buffer<std::int32_t>(const LeafForm& array)>;

/// Cells of zeros, empty strings or empty vectors. Absent for a form that has no such value.
std::optional<CellColumn> blank_cells(const BranchForm& form, std::uint32_t cells, const CountSource& counts_of);

}  // namespace skimdex
