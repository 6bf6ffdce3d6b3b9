#pragma once

#include "execute/open_dataset.h"

namespace skimdex::execute {

/// Returns the file with this number. Throws if the dataset has none.
const tag_index::FileRecord& served_file(const tag_index::Snapshot& snapshot, std::uint64_t number);

/// Returns some ranges of a source's bytes, concatenated. A served dataset's come in blocks, through the cache. The
/// ranges must lie inside the file, and may come in any order.
std::string read_source_bytes(const OpenDataset& dataset, std::uint64_t number, const std::vector<EntryRange>& ranges,
                              const RunOptions& run);

}  // namespace skimdex::execute
