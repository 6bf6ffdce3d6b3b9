#pragma once

#include <deque>
#include <list>
#include <memory>
#include <mutex>

#include "skimdex/run_options.h"
#include "tasks/farm.h"

namespace skimdex {

/// How a worker is started. Only one that was started alike can stand in for it.
struct Launch {
  std::vector<std::string> command;
  Variables variables;

  bool operator==(const Launch&) const = default;
};

struct Worker {
  Worker(std::chrono::milliseconds patience, std::shared_ptr<const Launch> how)
      : process(how->command, how->variables, patience), launch(std::move(how)) {}

  WorkerProcess process;
  std::shared_ptr<const Launch> launch;
  bool has_started = false;
  std::shared_ptr<Job> job;
  std::chrono::milliseconds silence{};
};

/// Idle workers that pools have left, so that later ones need not start ROOT again. Thread-safe.
class WorkerReserve {
 public:
  WorkerReserve() = default;
  WorkerReserve(const WorkerReserve&) = delete;
  WorkerReserve& operator=(const WorkerReserve&) = delete;
  ~WorkerReserve();

  /// By default it keeps as many as one pool has.
  void keep_up_to(std::size_t workers) { most_ = workers; }

 private:
  friend class WorkerPool;

  /// In a child of fork(), it first forgets what the parent had, since the two must not share a worker.
  std::unique_lock<std::mutex> lock();

  std::mutex mutex_;
  pid_t owner_ = ::getpid();
  /// The last used come first.
  std::list<Worker> idle_;
  std::unique_ptr<Farm> farm_;
  std::atomic<std::size_t> most_ = 0;
};

/// Worker processes, started on first use and kept until this object goes; and with RunOptions::scheduler a farm, which
/// gets every job that can run there. Not thread-safe.
class WorkerPool {
 public:
  /// `reserve` must outlive it. `before_first_use` may wait, or throw.
  explicit WorkerPool(RunOptions run, WorkerReserve* reserve = nullptr, std::function<void()> before_first_use = {});
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  [[nodiscard]] const RunOptions& run_options() const { return run_; }
  [[nodiscard]] bool has_farm() const { return farm_ != nullptr; }
  /// For the workers' environment, where an empty value unsets one. Call it before any job is added.
  void add_variables(Variables variables) { added_variables_ = std::move(variables); }
  /// The most tasks that run at once.
  [[nodiscard]] std::size_t capacity() const;
  /// Starts workers for `tasks` tasks to come, so that ROOT loads while the caller does other work.
  void warm_up(std::size_t tasks);

  void add(std::shared_ptr<Job> job) { waiting_.push_back(std::move(job)); }
  /// Stops the worker that runs it, if any does.
  void withdraw(const std::shared_ptr<Job>& job);
  /// Hands out waiting jobs and takes in what workers have sent. With `wait`, it waits a moment for that.
  void advance(bool wait);

 private:
  [[nodiscard]] std::size_t local_capacity() const;
  void start_workers(std::size_t wanted);
  /// The first waiting job that is for the farm, or is not, and that the limit on open files lets start.
  std::shared_ptr<Job> take_waiting(bool for_farm);
  void hear_farm();
  void take_from_reserve(std::size_t wanted);
  void hand_out();
  /// False if the worker has gone.
  bool receive(Worker& worker);
  void lose(std::list<Worker>::iterator worker, bool hung);

  RunOptions run_;
  WorkerReserve* reserve_;
  std::function<void()> before_first_use_;
  Variables added_variables_;
  std::shared_ptr<const Launch> launch_;
  std::unique_ptr<Farm> farm_;
  std::chrono::steady_clock::time_point next_outfit_;
  bool has_told_of_waiting_ = false;
  std::list<Worker> workers_;
  std::deque<std::shared_ptr<Job>> waiting_;
};

}  // namespace skimdex
