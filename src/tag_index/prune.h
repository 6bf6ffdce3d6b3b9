#pragma once

#include "skimdex/upkeep.h"
#include "storage/store.h"

namespace skimdex {

/// prune(), on a store. `keep` is at least 1.
PruneReport prune_store(const std::shared_ptr<Store>& store, std::uint64_t keep, const RunOptions& run);

}  // namespace skimdex
