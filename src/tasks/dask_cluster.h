// The connection to a Dask cluster. Dask's client is Python, so it runs in a bridge process (python/skimdex/_dask.py).
#pragma once

#include <memory>

#include "tasks/serialized_job.h"

namespace skimdex::tasks {

/// Submits jobs to the cluster and collects their outcomes. It is not thread-safe.
class DaskCluster {
 public:
  /// Starts a bridge to `run.scheduler`. If that is "bridge:SOCKET", connects to the running bridge instead.
  explicit DaskCluster(const RunOptions& run);

  [[nodiscard]] const std::string& scheduler() const { return scheduler_; }
  [[nodiscard]] int socket() const { return process_ ? process_->socket() : socket_.number(); }
  /// Returns how many tasks the cluster can run at once, which is 0 while it has no workers.
  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] const std::map<std::uint64_t, std::shared_ptr<Job>>& jobs() const { return jobs_; }

  /// Sets the environment that is sent with all later jobs.
  void set_environment(WorkerEnvironment environment) { environment_ = std::move(environment); }
  void submit(std::shared_ptr<Job> job);
  void cancel(const std::shared_ptr<Job>& job);
  /// Reads one message, which must be waiting already. Returns the job that the message finishes, or null.
  std::shared_ptr<Job> receive();

 private:
  void join_bridge(const std::string& path);

  std::string scheduler_;
  std::unique_ptr<WorkerProcess> process_;
  Descriptor socket_;
  WorkerEnvironment environment_;
  std::size_t threads_ = 0;
  bool has_answered_ = false;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, std::shared_ptr<Job>> jobs_;
};

}  // namespace skimdex::tasks
