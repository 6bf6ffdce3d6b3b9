#pragma once

#include "skimdex/upkeep.h"
#include "storage/store.h"

namespace skimdex::tag_index {

/// Implements prune() for an open store. `keep` must be at least 1.
PruneReport prune_store(const std::shared_ptr<storage::Store>& store, std::uint64_t keep, const RunOptions& run);

}  // namespace skimdex::tag_index
