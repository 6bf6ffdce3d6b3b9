#pragma once

#include <deque>
#include <list>
#include <memory>
#include <mutex>

#include "skimdex/run_options.h"
#include "tasks/messages.h"
#include "tasks/worker_process.h"

namespace skimdex {

/// A task on its way through a pool.
struct Job {
  struct Loss {
    std::string cause;
  };

  /// The encoded Task.
  std::string task;
  int attempts_left = 1;
  std::uint64_t item = 0;
  std::variant<std::monostate, Reply, TaskError, Loss> outcome;

  [[nodiscard]] bool is_done() const { return outcome.index() != 0; }
};

struct Worker {
  Worker(std::chrono::milliseconds patience, const std::vector<std::string>& loaded)
      : process(patience, loaded), libraries(loaded) {}

  WorkerProcess process;
  std::vector<std::string> libraries;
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

  std::mutex mutex_;
  /// The last used come first.
  std::list<Worker> idle_;
  std::atomic<std::size_t> most_ = 0;
};

/// Worker processes, started on first use and kept until this object goes. Not thread-safe.
class WorkerPool {
 public:
  /// `reserve` must outlive it. `before_first_use` may wait, or throw.
  explicit WorkerPool(RunOptions run, WorkerReserve* reserve = nullptr, std::function<void()> before_first_use = {})
      : run_(std::move(run)), reserve_(reserve), before_first_use_(std::move(before_first_use)) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  [[nodiscard]] const RunOptions& run_options() const { return run_; }
  /// The most workers that run at once.
  [[nodiscard]] std::size_t capacity() const;
  /// Starts workers for `tasks` tasks to come, so that ROOT loads while the caller does other work.
  void warm_up(std::size_t tasks);

  void add(std::shared_ptr<Job> job) { waiting_.push_back(std::move(job)); }
  /// Stops the worker that runs it, if any does.
  void withdraw(const std::shared_ptr<Job>& job);
  /// Hands out waiting jobs and takes in what workers have sent. With `wait`, it waits a moment for that.
  void advance(bool wait);

 private:
  void take_from_reserve(std::size_t wanted);
  void hand_out();
  /// False if the worker has gone.
  bool receive(Worker& worker);
  void lose(std::list<Worker>::iterator worker, bool hung);

  RunOptions run_;
  WorkerReserve* reserve_;
  std::function<void()> before_first_use_;
  std::list<Worker> workers_;
  std::deque<std::shared_ptr<Job>> waiting_;
};

}  // namespace skimdex
