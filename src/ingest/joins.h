// Finds the files of each join, as they are now.
#pragma once

#include "sources/inputs.h"
#include "tag_index/inventory.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Applies IndexOptions::joins to the dataset's joins, and describes their new and changed files. Removes those files
/// from `inputs`. Their checksums go to `dataset`, unless `records_checksums` is false. Throws if a file cannot be
/// read, since its events would then seem to be missing.
std::vector<tag_index::Join> find_joins(const std::string& dataset, bool records_checksums,
                                        const tag_index::Inventory& inventory, const std::vector<std::string>& given,
                                        sources::Inputs& inputs, tasks::WorkerPool& workers);

}  // namespace skimdex::ingest
