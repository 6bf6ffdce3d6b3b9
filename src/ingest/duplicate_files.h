#pragma once

#include "ingest/update.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Files with the same identity may still differ in the middle. This has workers read such files whole if their content
/// digest is unknown, and records the digests in `update`. `earlier` has the files of the dataset.
void checksum_possible_duplicates(IndexUpdate& update, const tag_index::Inventory& earlier, tasks::WorkerPool& workers);

}  // namespace skimdex::ingest
