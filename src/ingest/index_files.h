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
                        const IndexOptions& options, tasks::WorkerPool& workers);

struct IndexTrial {
  /// All the files that index() would read, and their size.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::vector<SkippedFile> skipped;
};

/// Indexes a few of the files that index() would read into `folder`, and leaves `dataset` as it is.
IndexTrial try_index(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options,
                     const RunOptions& run, const std::string& folder);

}  // namespace skimdex::ingest
