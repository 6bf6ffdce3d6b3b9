#pragma once

#include <sys/types.h>

#include <chrono>
#include <vector>

#include "base/file.h"

namespace skimdex {

/// One `skimdex-worker`, which is killed when this object goes.
class WorkerProcess {
 public:
  /// A send or receive on the socket gives up after `patience`.
  WorkerProcess(std::chrono::milliseconds patience, std::vector<std::string> libraries);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  [[nodiscard]] int socket() const { return socket_.number(); }
  /// Does not wait, so that many can die at once.
  void kill() const;
  /// Kills it, and says how it ended: "Segmentation fault", "exit status 1".
  std::string reap();

 private:
  pid_t id_ = 0;
  Descriptor socket_;
};

}  // namespace skimdex
