#pragma once

#include "tasks/messages.h"

namespace skimdex::tasks {

/// A task that has been submitted to a pool, with its attempts and its outcome.
struct Job {
  struct Loss {
    std::string cause;

    SKIMDEX_FIELDS(cause)
  };
  using Outcome = std::variant<std::monostate, Reply, TaskError, Loss>;

  /// The first constructor lets the task run the plug-ins that this user trusts.
  Job(const Task& task, const CacheOptions& cache, int attempts);
  Job(const Task& task, const CacheOptions& cache, int attempts, const std::vector<std::string>& trusted);

  [[nodiscard]] bool is_done() const { return outcome.index() != 0; }

  /// `assignment` is the encoded Assignment, and `id` is its Assignment::id.
  std::string id;
  std::string assignment;
  int attempts_left;
  /// Whether a Dask cluster can run the job, because it needs no file that only this machine has.
  bool is_portable;
  /// Whether the job reads a grid file, and so counts towards the limit on open files.
  bool reads_grid;
  /// Whether the job may well take only milliseconds, so that it should share a task of Dask's with others.
  bool is_brief;
  GraphPlace place;
  /// The scratch file that a FetchTask writes, and the folder that it or a WriteTask writes to. Others have neither.
  std::string batch;
  std::string folder;
  /// Whether Dask's workers see `folder`, and so write there themselves.
  bool has_shared_folder = false;
  std::uint64_t item = 0;
  Outcome outcome;
};

}  // namespace skimdex::tasks
