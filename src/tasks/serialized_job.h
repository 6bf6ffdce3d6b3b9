// Serializes jobs and their results for Dask, which sees them only as bytes.
#pragma once

#include "skimdex/run_options.h"
#include "tasks/job.h"
#include "tasks/worker_process.h"

namespace skimdex::tasks {

/// The libraries, variables and credentials that a worker on another machine needs to read files as this process does.
struct WorkerEnvironment {
  /// Captures the environment and credentials that this process has now.
  static WorkerEnvironment of(const RunOptions& run);

  std::vector<std::string> libraries;
  Variables variables;
  /// The contents of credential files, keyed by the environment variable that must point to each.
  Variables files;

  SKIMDEX_FIELDS(libraries, variables, files)
};

std::string serialize_job(const Job& job, const WorkerEnvironment& environment);

/// Runs a job on a Dask worker, in a `skimdex-worker` process that is kept for the next job. It is thread-safe.
std::string run_serialized_job(std::string_view bytes, const std::atomic<bool>& cancel);

/// Stores a result of run_serialized_job() as the job's outcome.
void apply_result(std::string_view result, Job& job);

}  // namespace skimdex::tasks
