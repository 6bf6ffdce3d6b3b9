// The connection to a Dask cluster. Dask's client is Python, so it runs in a bridge process (python/skimdex/_dask.py).
#pragma once

#include <deque>
#include <memory>

#include "tasks/serialized_job.h"

namespace skimdex::tasks {

/// Submits jobs to the cluster and collects their outcomes. A task of Dask costs milliseconds, so brief jobs go in
/// *bundles*, which grow until one takes a good part of a second. It is not thread-safe.
class DaskCluster {
 public:
  /// Starts a bridge to `run.scheduler`. If that is "bridge:SOCKET", connects to the running bridge instead.
  explicit DaskCluster(const RunOptions& run);

  [[nodiscard]] const std::string& scheduler() const { return scheduler_; }
  [[nodiscard]] int socket() const { return process_ ? process_->socket() : socket_.number(); }
  /// Returns how many tasks the cluster can run at once, which is 0 while it has no workers.
  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] std::size_t jobs_in_bundle() const { return jobs_in_bundle_; }
  [[nodiscard]] bool has_jobs() const { return !open_.empty() || !ready_.empty() || !running_.empty(); }
  /// Whether the cluster holds outputs that no job has taken yet. They go when this object does.
  [[nodiscard]] bool holds_outputs() const { return outputs_held_ > 0; }

  /// Sets the environment that is sent with all later jobs.
  void set_environment(WorkerEnvironment environment) { environment_ = std::move(environment); }
  void submit(std::shared_ptr<Job> job);
  /// Sends a bundle that is not full, unless the cluster has enough to do. Call it before waiting.
  void flush();
  /// Withdraws those of the jobs that are not done. Jobs that share a bundle with them still run.
  void cancel(const std::set<const Job*>& jobs);
  /// Reads one message, which must be waiting already, and sets the outcomes of the jobs that it finishes.
  void receive();

 private:
  using Bundle = std::vector<std::shared_ptr<Job>>;

  void join_bridge(const std::string& path);
  /// Sends the bundles that are ready, as far as the limit on open grid files allows.
  void send_ready();
  void take_result(std::string_view result, const Bundle& bundle);
  /// Has the jobs run again, ahead of all others, in bundles of `size`.
  void resubmit(std::span<const std::shared_ptr<Job>> jobs, std::size_t size);

  std::string scheduler_;
  std::unique_ptr<WorkerProcess> process_;
  Descriptor socket_;
  WorkerEnvironment environment_;
  std::size_t threads_ = 0;
  std::size_t jobs_in_bundle_ = 1;
  std::uint64_t outputs_held_ = 0;
  bool has_answered_ = false;
  std::uint64_t last_id_ = 0;
  /// The bundle that is being filled, those that wait to be sent, and those that were, by their numbers.
  Bundle open_;
  std::deque<Bundle> ready_;
  std::map<std::uint64_t, Bundle> running_;
};

}  // namespace skimdex::tasks
