#pragma once

#include "ingest/update.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Files with the same identity may still differ in the middle. This has workers read such files whole if their content
/// digest is unknown, and records the digests in `update`. `earlier` lists the files that the dataset already has.
void checksum_possible_duplicates(IndexUpdate& update, const std::vector<SourceRef>& earlier,
                                  tasks::WorkerPool& workers);

}  // namespace skimdex::ingest
