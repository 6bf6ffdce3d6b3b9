// The link to a Dask cluster. Its client is Python, so a bridge (python/skimdex/_farm.py) stands in between.
#pragma once

#include <memory>

#include "tasks/parcel.h"

namespace skimdex {

/// Not thread-safe.
class Farm {
 public:
  /// Starts a bridge to `run.scheduler`, unless that is "bridge:" and the socket of one that runs already.
  explicit Farm(const RunOptions& run);

  [[nodiscard]] const std::string& scheduler() const { return scheduler_; }
  [[nodiscard]] int socket() const { return process_ ? process_->socket() : socket_.number(); }
  /// Tasks that the cluster can run at once; 0 while it has no workers.
  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] const std::map<std::uint64_t, std::shared_ptr<Job>>& jobs() const { return jobs_; }

  /// For the jobs that follow.
  void equip(Outfit outfit) { outfit_ = std::move(outfit); }
  void submit(std::shared_ptr<Job> job);
  void withdraw(const std::shared_ptr<Job>& job);
  /// Takes one message, which must be waiting. Returns the job that it has given an outcome, if any.
  std::shared_ptr<Job> receive();

 private:
  void join_bridge(const std::string& path);

  std::string scheduler_;
  std::unique_ptr<WorkerProcess> process_;
  Descriptor socket_;
  Outfit outfit_;
  std::size_t threads_ = 0;
  bool has_answered_ = false;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, std::shared_ptr<Job>> jobs_;
};

}  // namespace skimdex
