#pragma once

#include "execute/open_dataset.h"

namespace skimdex {

/// Does the work of execute/dask_work.h, on one thread. It runs a local executor, whose own worker reads the files. So
/// a file that crashes ROOT costs what it would in a local run, and not the whole share.
class DaskWorker {
 public:
  /// `libraries` are as in RunOptions.
  explicit DaskWorker(std::vector<std::string> libraries) : libraries_(std::move(libraries)) {}

  tasks::DatasetReply run(const tasks::DatasetTask& task);

 private:
  std::vector<std::string> libraries_;
  /// They keep that worker for the next task.
  std::shared_ptr<execute::Resources> resources_ = std::make_shared<execute::Resources>();
};

}  // namespace skimdex
