#pragma once

#include <unistd.h>

#include <chrono>
#include <map>
#include <memory>
#include <vector>

#include "base/file.h"

namespace skimdex::tasks {

using Variables = std::map<std::string, std::string>;

/// Returns this process's environment variables.
Variables environment_variables();

/// A child process with a socket to this one. The destructor kills it, except in a child of fork(), whose copy of this
/// object leaves the process alone.
class WorkerProcess {
 public:
  /// `command[0]` is the program's path. Sends and receives on the socket fail after `timeout`, unless that is 0.
  WorkerProcess(std::vector<std::string> command, const Variables& variables, std::chrono::milliseconds timeout);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  [[nodiscard]] int socket() const { return socket_.number(); }
  /// Sends SIGKILL without waiting, so that many processes can exit at once.
  void kill() const;
  /// Kills the process, waits for it, and returns how it ended, such as "Segmentation fault" or "exit status 1".
  std::string reap();

 private:
  [[nodiscard]] bool is_own() const { return id_ > 0 && parent_ == ::getpid(); }

  pid_t parent_ = ::getpid();
  pid_t id_ = 0;
  Descriptor socket_;
};

/// Runs this installation's Python, or SKIMDEX_PYTHON, so that it finds the package skimdex.
std::unique_ptr<WorkerProcess> start_python(std::vector<std::string> arguments);

}  // namespace skimdex::tasks
