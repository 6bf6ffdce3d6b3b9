#include "tasks/task_queue.h"

#include "tasks/remembered_replies.h"

namespace skimdex::tasks {

TaskQueue::~TaskQueue() {
  std::set<const Job*> jobs;
  for (const Entry& entry : entries_) jobs.insert(entry.job.get());
  if (!jobs.empty()) pool_.cancel(jobs);
}

void TaskQueue::submit(const Task& task, std::string subject, Handler on_reply, LossHandler on_loss) {
  const int attempts = on_loss ? 1 : 2;
  const CacheOptions& caching = pool_.run_options().cache;
  auto job = pool_.trusted() ? std::make_shared<Job>(task, caching, attempts, *pool_.trusted())
                             : std::make_shared<Job>(task, caching, attempts);
  cache::Cache* cache = pool_.reply_cache();
  if (const std::optional<std::string> key = cache != nullptr ? reply_key(task) : std::nullopt) {
    if (std::optional<Reply> known = find_reply(*cache, *key)) {
      job->outcome = std::move(*known);
    } else {
      on_reply = [=, take = std::move(on_reply)](Reply&& reply) {
        // The key is another if the file has changed meanwhile.
        if (reply_key(task) == key) store_reply(*cache, *key, reply);
        take(std::move(reply));
      };
    }
  }
  entries_.push_back({job, std::move(subject), std::move(on_reply), std::move(on_loss)});
  if (!job->is_done()) pool_.add(std::move(job));
  pool_.advance(false);
  deliver_until(pool_.max_outstanding());
}

void TaskQueue::finish() { deliver_until(0); }

void TaskQueue::deliver_until(std::size_t outstanding) {
  while (!entries_.empty()) {
    if (!entries_.front().job->is_done()) {
      if (entries_.size() <= outstanding) return;
      pool_.advance(true);
      continue;
    }
    const Entry entry = std::move(entries_.front());
    entries_.pop_front();
    if (auto* reply = std::get_if<Reply>(&entry.job->outcome)) {
      entry.on_reply(std::move(*reply));
    } else if (const auto* error = std::get_if<TaskError>(&entry.job->outcome)) {
      const bool is_named =
          error->code == ErrorCode::kDenied || error->message.find(entry.subject) != std::string::npos;
      throw Error(error->code, is_named ? error->message : entry.subject + ": " + error->message);
    } else {
      const std::string& cause = std::get<Job::Loss>(entry.job->outcome).cause;
      if (!entry.on_loss) fail(ErrorCode::kFailed, "{}: {}", entry.subject, cause);
      entry.on_loss(entry.job->item, cause);
    }
  }
}

Reply run_task(WorkerPool& pool, const Task& task, std::string subject) {
  Reply result;
  TaskQueue queue(pool);
  queue.submit(task, std::move(subject), [&](Reply&& reply) { result = std::move(reply); });
  queue.finish();
  return result;
}

Reply run_or_recall(const Task& task, std::string subject, const RunOptions& run) {
  cache::Cache cache(run);
  WorkerPool pool(run);
  pool.remember_replies(cache);
  Reply reply = run_task(pool, task, std::move(subject));
  cache.flush();
  return reply;
}

}  // namespace skimdex::tasks
