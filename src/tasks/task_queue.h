#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "tasks/messages.h"
#include "tasks/worker_pool.h"

namespace skimdex::tasks {

/// Runs tasks on a pool, and hands their replies over in the order of submission, on the caller's thread. A task whose
/// worker crashes or hangs runs once more in a fresh worker. Several queues may share a pool, and a handler may submit
/// to another queue. Destroying a queue stops the workers that still run its tasks.
class TaskQueue {
 public:
  using Handler = std::function<void(Reply&&)>;
  /// Receives the index of the item that a crashed or hung worker was at, and the cause of the loss.
  using LossHandler = std::function<void(std::uint64_t item, const std::string& cause)>;

  explicit TaskQueue(WorkerPool& pool) : pool_(pool) {}
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;
  ~TaskQueue();

  /// Blocks while many tasks are outstanding. Both submit() and finish() throw the Error of a failed task or handler.
  /// `subject` names what the task reads, and is prefixed to errors that do not mention it. If `on_loss` is given, it
  /// handles a crash or hang, and the task is not run again.
  void submit(const Task& task, std::string subject, Handler on_reply, LossHandler on_loss = nullptr);
  void finish();

 private:
  struct Entry {
    std::shared_ptr<Job> job;
    std::string subject;
    Handler on_reply;
    LossHandler on_loss;
  };

  void deliver_until(std::size_t outstanding);

  WorkerPool& pool_;
  std::deque<Entry> entries_;
};

/// Runs one task, and waits for its reply.
Reply run_task(WorkerPool& pool, const Task& task, std::string subject);
/// Like run_task(), on a pool of its own, unless the cache remembers the reply.
Reply run_or_recall(const Task& task, std::string subject, const RunOptions& run);

}  // namespace skimdex::tasks
