// Set operations on ranges of entries.
#pragma once

#include "base/source.h"

namespace skimdex::inline base {

EntryRanges intersection(const EntryRanges& a, const EntryRanges& b);
EntryRanges difference(const EntryRanges& a, const EntryRanges& b);
EntryRanges set_union(const EntryRanges& a, const EntryRanges& b);

/// Encodes the gaps and lengths as varints. For scattered entries that takes a third of the space of encode().
std::string encode_ranges(const EntryRanges& ranges);
EntryRanges decode_ranges(std::string_view bytes);

}  // namespace skimdex::inline base
