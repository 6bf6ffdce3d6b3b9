#pragma once

#include <deque>
#include <list>
#include <memory>
#include <mutex>

#include "cache/cache.h"
#include "skimdex/run_options.h"
#include "tasks/dask_cluster.h"
#include "tasks/fork_server.h"

namespace skimdex::tasks {

struct Worker {
  Worker(std::shared_ptr<ForkServer> server, std::chrono::milliseconds timeout) : process(std::move(server), timeout) {}

  ForkedWorker process;
  bool has_started = false;
  std::shared_ptr<Job> job;
  std::chrono::milliseconds silent_for{};
};

/// Keeps the fork server and the idle workers of finished pools, so that later pools need not start ROOT again. It is
/// thread-safe.
class IdleWorkers {
 public:
  IdleWorkers() = default;
  IdleWorkers(const IdleWorkers&) = delete;
  IdleWorkers& operator=(const IdleWorkers&) = delete;
  ~IdleWorkers();

  /// Raises the number of workers kept. By default, that is the size of one pool.
  void keep_up_to(std::size_t workers) { max_idle_ = workers; }

 private:
  friend class WorkerPool;

  /// Takes the lock. A child of fork() first drops the inherited workers, since two processes must not share one.
  std::unique_lock<std::mutex> lock();

  std::mutex mutex_;
  pid_t owner_ = ::getpid();
  std::shared_ptr<ForkServer> server_;
  /// The most recently used worker comes first.
  std::list<Worker> idle_;
  std::unique_ptr<DaskCluster> cluster_;
  std::atomic<std::size_t> max_idle_ = 0;
};

/// Runs jobs in worker processes, which start on first use and live as long as the pool. With RunOptions::scheduler,
/// every job that can run on the Dask cluster goes there. It is not thread-safe.
class WorkerPool {
 public:
  /// `idle_workers` must outlive the pool. `before_first_use` runs before workers start, and may block or throw.
  explicit WorkerPool(RunOptions run, IdleWorkers* idle_workers = nullptr, std::function<void()> before_first_use = {});
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  [[nodiscard]] const RunOptions& run_options() const { return run_; }
  [[nodiscard]] bool has_dask_cluster() const { return cluster_ != nullptr; }
  /// Sets extra environment variables for the workers. An empty value unsets one. Call this before adding any job.
  void add_variables(Variables variables) { added_variables_ = std::move(variables); }
  /// Lets the tasks of later queues run these plug-ins, and not those that this machine's user trusts.
  void trust_only(std::vector<std::string> digests) { trusted_ = std::move(digests); }
  [[nodiscard]] const std::optional<std::vector<std::string>>& trusted() const { return trusted_; }
  /// Says that Dask's workers see `folder`. They then fetch events into it, and write outputs in it.
  void share_folder(std::string folder) { shared_folder_ = std::move(folder); }
  [[nodiscard]] bool shares_folder(const std::string& folder) const {
    return !folder.empty() && folder == shared_folder_;
  }
  /// Has `cache`, which must outlive the pool, keep the replies that only describe a file. See remembered_replies.h.
  void remember_replies(cache::Cache& cache) { reply_cache_ = cache.limit_bytes() > 0 ? &cache : nullptr; }
  [[nodiscard]] cache::Cache* reply_cache() const { return reply_cache_; }
  /// Returns how many tasks can run at once.
  [[nodiscard]] std::size_t capacity() const;
  /// Returns how many tasks a queue should have under way.
  [[nodiscard]] std::size_t max_outstanding() const;
  /// Starts workers for `tasks` tasks to come, so that ROOT loads while the caller does other work.
  void warm_up(std::size_t tasks);

  void add(std::shared_ptr<Job> job);
  /// Cancels jobs, and kills the workers that are running them.
  void cancel(const std::set<const Job*>& jobs);
  /// Dispatches waiting jobs and receives the workers' messages. With `wait`, blocks briefly until one arrives.
  void advance(bool wait);

 private:
  [[nodiscard]] std::size_t local_capacity() const;
  void start_workers(std::size_t wanted);
  /// Removes and returns the first waiting job. Returns null if none can start within the limit on open files.
  std::shared_ptr<Job> take_waiting();
  void receive_from_cluster();
  void find_fork_server();
  void reuse_idle_workers(std::size_t wanted);
  void dispatch();
  /// Handles one message of a worker. Returns false if the worker is lost.
  bool receive(Worker& worker);
  void handle_loss(std::list<Worker>::iterator worker, bool hung);

  RunOptions run_;
  IdleWorkers* idle_workers_;
  std::function<void()> before_first_use_;
  Variables added_variables_;
  std::optional<std::vector<std::string>> trusted_;
  std::string shared_folder_;
  cache::Cache* reply_cache_ = nullptr;
  std::shared_ptr<ForkServer> server_;
  std::unique_ptr<DaskCluster> cluster_;
  std::chrono::steady_clock::time_point next_environment_refresh_;
  bool has_reported_waiting_ = false;
  std::list<Worker> workers_;
  /// The jobs that wait for a worker on this machine.
  std::deque<std::shared_ptr<Job>> waiting_;
};

}  // namespace skimdex::tasks
