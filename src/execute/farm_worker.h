#pragma once

#include "tasks/messages.h"

namespace skimdex {

/// Runs what a FarmQueue submits, on one thread.
class FarmWorker {
 public:
  FarmWorker();
  ~FarmWorker();

  DatasetReply run(const DatasetTask& task);
  /// The open version is kept for the next task, and cannot be pruned meanwhile.
  void close();

 private:
  struct Open;
  std::unique_ptr<Open> open_;
};

}  // namespace skimdex
