#pragma once

#include <unistd.h>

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
  /// `command[0]` is the program's path.
  WorkerProcess(std::vector<std::string> command, const Variables& variables);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  [[nodiscard]] int socket() const { return socket_.number(); }
  /// It is false in a child of fork().
  [[nodiscard]] bool is_started_here() const { return parent_ == ::getpid(); }
  /// Kills the process, waits for it, and returns describe_ending(). Call it at most once.
  std::string reap();

 private:
  pid_t parent_ = ::getpid();
  pid_t id_ = 0;
  Descriptor socket_;
};

/// Puts a status of waitpid() in words, such as "Segmentation fault" or "exit status 1".
std::string describe_ending(int status);

/// Runs this installation's Python, or SKIMDEX_PYTHON, so that it finds the package skimdex.
std::unique_ptr<WorkerProcess> start_python(std::vector<std::string> arguments);

}  // namespace skimdex::tasks
