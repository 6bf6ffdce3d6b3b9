#pragma once

#include <memory>
#include <string>
#include <vector>

#include "skimdex/run_options.h"
#include "tasks/worker_process.h"

namespace skimdex::seismic {

/// Waits for the next message of a Python child. Throws if the run is cancelled, or if the child has died.
std::string message_from(tasks::WorkerProcess& child, const RunOptions& run);

/// A child process, skimdex/_survey.py, in which ObsPy, pyproj and Matplotlib do their work. It starts on first use.
class PythonHelper {
 public:
  /// `run` must outlive this object.
  explicit PythonHelper(const RunOptions& run) : run_(run) {}

  /// Calls the function that the first word names, with the other words, and returns its bytes or throws its error.
  std::string call(const std::vector<std::string>& words);

 private:
  const RunOptions& run_;
  std::unique_ptr<tasks::WorkerProcess> child_;
};

}  // namespace skimdex::seismic
