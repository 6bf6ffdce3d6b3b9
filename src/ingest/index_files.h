#pragma once

#include "skimdex/index.h"
#include "storage/store.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// Throws if `dataset` looks like an input rather than a dataset. The error shows the right command line.
void require_dataset_path(const std::string& dataset, const std::vector<std::string>& inputs);

/// A kTemporary index is used once, right after it is built, and so records no checksums of its sources.
enum class IndexUse : std::uint8_t { kPersistent, kTemporary };

/// Like index(), but runs on the caller's workers.
IndexReport index_files(const std::shared_ptr<storage::Store>& store, const std::vector<std::string>& inputs,
                        const IndexOptions& options, tasks::WorkerPool& workers, IndexUse use = IndexUse::kPersistent);

}  // namespace skimdex::ingest
