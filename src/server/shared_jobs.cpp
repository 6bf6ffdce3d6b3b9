#include "server/shared_jobs.h"

#include "server/request_job.h"

namespace skimdex::server {

SharedJobs::Share SharedJobs::join_or_start(const std::string& key,
                                            const std::function<std::shared_ptr<RequestJob>()>& start) {
  const std::scoped_lock lock(mutex_);
  if (jobs_.size() >= size_at_next_sweep_) {
    std::erase_if(jobs_, [](const auto& entry) { return entry.second.expired(); });
    size_at_next_sweep_ = 2 * jobs_.size() + 16;
  }
  std::weak_ptr<RequestJob>& known = jobs_[key];
  if (std::shared_ptr<RequestJob> job = known.lock(); job && !job->has_ended()) {
    ++joined_;
    return {std::move(job), true};
  }
  Share own{start()};
  known = own.job;
  return own;
}

bool SharedJobs::withdraw_if_alone(const std::string& key, const std::shared_ptr<RequestJob>& job) {
  const std::scoped_lock lock(mutex_);
  if (job.use_count() > 1) return false;
  if (const auto known = jobs_.find(key); known != jobs_.end() && known->second.lock() == job) jobs_.erase(known);
  return true;
}

std::uint64_t SharedJobs::joined() {
  const std::scoped_lock lock(mutex_);
  return joined_;
}

}  // namespace skimdex::server
