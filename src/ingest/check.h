#pragma once

#include "skimdex/index.h"
#include "tag_index/snapshot.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Returns what is damaged, changed or gone in a version's index and sources. `is_deep` reads every byte of the
/// sources.
std::vector<SkippedFile> check_dataset(const tag_index::Snapshot& snapshot, bool is_deep, tasks::WorkerPool& workers);

}  // namespace skimdex::ingest
