#pragma once

#include "skimdex/upkeep.h"
#include "tag_index/snapshot.h"

namespace skimdex::ingest {

/// Merges the small segments of the files `numbers` of a version, and commits that. Returns the version that holds the
/// merges, which is that of `snapshot` if there were none.
std::uint64_t merge_segments(const std::shared_ptr<storage::Store>& store, const tag_index::Snapshot& snapshot,
                             EntryRange numbers, const RunOptions& run);

}  // namespace skimdex::ingest
