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

std::string serialize_jobs(std::span<const std::shared_ptr<Job>> jobs, const WorkerEnvironment& environment);

struct WorkerResult {
  /// This is for apply_result().
  std::string outcomes;
  /// See GraphPlace. There are none if the job has failed.
  std::vector<std::string> outputs;
};

/// Runs jobs on a Dask worker, in a `skimdex-worker` process that is kept for the next ones. It stops early if they
/// take long, or their results are large. It is thread-safe.
WorkerResult run_serialized_jobs(std::string_view bytes, std::vector<std::string> inputs,
                                 const std::atomic<bool>& cancel);

struct BundleProgress {
  /// It is at least 1.
  std::size_t jobs_done = 0;
  std::chrono::microseconds time{};
};

/// Stores the outcomes of the first of `jobs`, as many as were done.
BundleProgress apply_result(std::string_view outcomes, std::span<const std::shared_ptr<Job>> jobs);

}  // namespace skimdex::tasks
