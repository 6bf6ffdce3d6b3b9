#pragma once

#include <mutex>

#include "base/file.h"
#include "cache/ram_cache.h"
#include "index/snapshot.h"
#include "skimdex/dataset.h"
#include "tasks/worker_pool.h"

namespace skimdex {

struct Dataset::State {
  /// As the user named it, without a version.
  std::string name;
  /// Holds the index of files that are read directly.
  std::optional<ScratchFolder> scratch;
  std::optional<Snapshot> snapshot;
  RamCache ram;
  std::mutex mutex;
  /// Left by the last verb, so that the next need not start ROOT again.
  std::unique_ptr<WorkerPool> idle_workers;
};

/// The workers of one verb.
class WorkerLease {
 public:
  WorkerLease(Dataset::State& state, const RunOptions& run) : state_(state) {
    const std::scoped_lock lock(state.mutex);
    pool_ = state.idle_workers ? std::move(state.idle_workers) : std::make_unique<WorkerPool>(RunOptions());
    pool_->set_run_options(run);
  }
  WorkerLease(const WorkerLease&) = delete;
  WorkerLease& operator=(const WorkerLease&) = delete;
  ~WorkerLease() {
    const std::scoped_lock lock(state_.mutex);
    state_.idle_workers.swap(pool_);
  }

  WorkerPool& operator*() const { return *pool_; }

 private:
  Dataset::State& state_;
  std::unique_ptr<WorkerPool> pool_;
};

}  // namespace skimdex
