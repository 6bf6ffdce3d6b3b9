#pragma once

#include "base/shared_bytes.h"
#include "tag_index/inventory.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Gives the segments of files that are read directly their SegmentInfo::ids, and returns the contents of those that
/// have any, by name. Each span must be a segment of its own. The cache keeps the contents as it does columns.
std::map<std::string, SharedBytes> add_ids(tag_index::Inventory& inventory, tasks::WorkerPool& workers,
                                           cache::Cache& cache);

}  // namespace skimdex::ingest
