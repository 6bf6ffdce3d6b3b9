// Converts raw entries when files with different trees are joined: widens numbers, and fills in missing branches.
#pragma once

#include <algorithm>

#include "cache/raw_chunk.h"
#include "rootio/skim/branch_form.h"

namespace skimdex::rootio {

template <typename T>
void store_big_endian(T value, char* out) {
  std::memcpy(out, &value, sizeof value);
  std::reverse(out, out + sizeof value);
}

/// Returns the number type of a single-leaf branch or a top-level vector, and Type::kOpaque for other branches.
Type number_type(const BranchForm& form);

/// Converts the numbers in `column`, whose branch has `form`, to `wider`. Throws if a value does not fit.
cache::RawColumn widen(const cache::RawColumn& column, const BranchForm& form, Type wider);

/// Returns each entry's value of a counter, which is leaf number `leaf` of a leaf list.
Buffer<std::int32_t> read_counts(const cache::RawColumn& column, const BranchForm& form, std::size_t leaf);

/// Returns the values of an array's counter, or none if the counter's branch is missing too.
using CountSource = std::function<Buffer<std::int32_t>(const LeafForm& array)>;

/// Returns entries of zeros, empty strings or empty vectors, or nothing if the form has no such blank value.
std::optional<cache::RawColumn> blank_entries(const BranchForm& form, std::uint32_t entries,
                                              const CountSource& counts_of);

}  // namespace skimdex::rootio
