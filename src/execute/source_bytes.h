#pragma once

#include "execute/open_dataset.h"

namespace skimdex::execute {

/// The file with this number. Throws if the dataset has none.
const tag_index::FileRecord& served_file(const tag_index::Snapshot& snapshot, std::uint64_t number);

/// Some ranges of a source's bytes, one after the other. Those of a served dataset come in blocks, through the cache.
/// The ranges lie inside the file, in any order.
std::string read_source_bytes(const OpenDataset& dataset, std::uint64_t number, const std::vector<EntryRange>& ranges,
                              const RunOptions& run);

}  // namespace skimdex::execute
