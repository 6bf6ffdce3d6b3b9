#pragma once

#include "skimdex/index.h"
#include "tag_index/inventory.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Describes the files that `input` names as `index` would, but reads no events: the records have no spans, and the
/// schemas no tags. What the cache knows of a file as it is now needs no worker.
tag_index::Inventory describe_files(const std::string& input, const IndexOptions& options, tasks::WorkerPool& workers,
                                    cache::Cache& cache);

}  // namespace skimdex::ingest
