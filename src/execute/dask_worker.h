#pragma once

#include "tasks/messages.h"

namespace skimdex::tag_index {
class Snapshot;
}  // namespace skimdex::tag_index

namespace skimdex::execute {

/// Does the work of execute/dask_work.h in a worker process, on one thread.
class DaskWorker {
 public:
  tasks::DatasetReply run(const tasks::DatasetTask& task);
  /// Closes the version that was kept open for the next task. While it is open, it cannot be pruned.
  void close() { snapshot_.reset(); }

 private:
  std::shared_ptr<const tag_index::Snapshot> snapshot_;
  std::string dataset_;
  std::uint64_t manifest_checksum_ = 0;
};

}  // namespace skimdex::execute
