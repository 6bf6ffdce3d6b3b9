#pragma once

#include "tasks/messages.h"

namespace skimdex {

/// A task on its way through a pool.
struct Job {
  struct Loss {
    std::string cause;

    SKIMDEX_FIELDS(cause)
  };
  using Outcome = std::variant<std::monostate, Reply, TaskError, Loss>;

  /// It may run the plug-ins that this user trusts.
  Job(const Task& task, const CacheOptions& cache, int attempts);
  Job(const Task& task, const CacheOptions& cache, int attempts, const std::vector<std::string>& trusted);

  [[nodiscard]] bool is_done() const { return outcome.index() != 0; }

  /// See Assignment.
  std::string id;
  /// Encoded.
  std::string assignment;
  int attempts_left;
  /// It needs no file that only this machine has, so a farm can run it.
  bool is_portable;
  /// It counts towards the limit on open files.
  bool reads_grid;
  /// Of a FetchTask.
  std::string batch;
  std::uint64_t item = 0;
  Outcome outcome;
};

}  // namespace skimdex
