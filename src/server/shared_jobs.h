#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace skimdex::server {

class RequestJob;

/// The jobs that are running, by what they were asked, so that equal requests can share one. Thread-safe.
class SharedJobs {
 public:
  struct Share {
    std::shared_ptr<RequestJob> job;
    /// Whether another request has started it.
    bool has_joined = false;
  };

  Share join_or_start(const std::string& key, const std::function<std::shared_ptr<RequestJob>()>& start);
  /// Returns false if another request holds the job too. Else no other can join it any more.
  bool withdraw_if_alone(const std::string& key, const std::shared_ptr<RequestJob>& job);
  /// Returns how many requests have joined a job since the server started.
  std::uint64_t joined();

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<RequestJob>> jobs_;
  std::size_t size_at_next_sweep_ = 0;
  std::uint64_t joined_ = 0;
};

}  // namespace skimdex::server
