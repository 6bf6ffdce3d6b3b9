#pragma once

#include <unistd.h>

#include <chrono>
#include <map>
#include <memory>
#include <vector>

#include "base/file.h"

namespace skimdex {

using Variables = std::map<std::string, std::string>;

/// This process's environment.
Variables own_variables();

/// A program that has a socket to this one, and is killed when this object goes. The copy of the object that a child of
/// fork() gets leaves the program alone.
class WorkerProcess {
 public:
  /// `command` starts with a path. A send or receive on the socket gives up after `patience`.
  WorkerProcess(std::vector<std::string> command, const Variables& variables, std::chrono::milliseconds patience);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  [[nodiscard]] int socket() const { return socket_.number(); }
  /// Does not wait, so that many can die at once.
  void kill() const;
  /// Kills it, and says how it ended: "Segmentation fault", "exit status 1".
  std::string reap();

 private:
  [[nodiscard]] bool is_own() const { return id_ > 0 && parent_ == ::getpid(); }

  pid_t parent_ = ::getpid();
  pid_t id_ = 0;
  Descriptor socket_;
};

/// Runs a module of the Python package, with this installation's Python or SKIMDEX_PYTHON.
std::unique_ptr<WorkerProcess> start_python(const std::string& module, std::vector<std::string> arguments);

}  // namespace skimdex
