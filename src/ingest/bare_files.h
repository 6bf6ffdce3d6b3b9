#pragma once

#include <mutex>

#include "skimdex/index.h"
#include "tag_index/inventory.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// ROOT files that are read directly, as a dataset in memory that has no tags. Thread-safe.
class BareFiles {
 public:
  /// `input` names the files, as it would for `index`.
  BareFiles(std::string input, const IndexOptions& options, tasks::WorkerPool& workers, cache::Cache& cache);

  /// Its segments have only rows.
  [[nodiscard]] const std::shared_ptr<const tag_index::Snapshot>& snapshot() const { return snapshot_; }
  /// Returns the same dataset with the ids and their tables in its segments. Only the first call reads them, from the
  /// cache where that has them.
  std::shared_ptr<const tag_index::Snapshot> with_ids(tasks::WorkerPool& workers, cache::Cache& cache);

 private:
  std::string input_;
  tag_index::Inventory inventory_;
  std::shared_ptr<const tag_index::Snapshot> snapshot_;
  std::mutex mutex_;
  std::shared_ptr<const tag_index::Snapshot> with_ids_;
};

}  // namespace skimdex::ingest
