#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>

namespace skimdex::server {

struct Context;

/// Counts the requests of each route, with their bytes and times. Thread-safe.
class Metrics {
 public:
  void note_start() { ++open_; }
  void note_end(const std::string& route, int status, std::uint64_t bytes, double seconds);
  [[nodiscard]] std::uint64_t open_requests() const { return open_; }

  /// Returns these counts and the context's load in Prometheus's text format.
  std::string text(Context& context);

 private:
  static constexpr std::array kBucketSeconds{0.001, 0.01, 0.1, 1.0, 10.0, 100.0};

  struct Totals {
    std::map<int, std::uint64_t> by_status;
    std::array<std::uint64_t, kBucketSeconds.size()> buckets{};
    std::uint64_t requests = 0;
    std::uint64_t bytes = 0;
    double seconds = 0;
  };

  std::atomic<std::uint64_t> open_ = 0;
  std::mutex mutex_;
  std::map<std::string, Totals> routes_;
};

}  // namespace skimdex::server
