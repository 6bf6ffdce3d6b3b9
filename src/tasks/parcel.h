// A job as it travels through Dask, which sees only bytes.
#pragma once

#include "skimdex/run_options.h"
#include "tasks/job.h"
#include "tasks/worker_process.h"

namespace skimdex {

/// What a worker on another machine needs to read as this process would.
struct Outfit {
  /// With the credentials that this process has now.
  static Outfit of(const RunOptions& run);

  std::vector<std::string> libraries;
  Variables variables;
  /// The content of files, by the variables that must name them.
  Variables files;

  SKIMDEX_FIELDS(libraries, variables, files)
};

std::string pack_parcel(const Job& job, const Outfit& outfit);

/// On a Dask worker: runs the job in a `skimdex-worker`, which is kept for the next. Thread-safe.
std::string run_parcel(std::string_view parcel, const std::atomic<bool>& cancel);

/// Gives the job the outcome that run_parcel() returned.
void unpack_result(std::string_view result, Job& job);

}  // namespace skimdex
