#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace skimdex::cache {

/// Keeps the highest-ranked pieces that this process has read in memory, keyed by a checksum. Thread-safe.
class RamCache {
 public:
  using Bytes = std::shared_ptr<const std::string>;

  /// Returns the piece and updates its rank, or returns null if it is not cached.
  Bytes find(std::uint64_t key, double rank) {
    const std::scoped_lock lock(mutex_);
    const auto held = pieces_.find(key);
    if (held == pieces_.end()) return nullptr;
    by_rank_.erase({std::exchange(held->second.rank, rank), key});
    by_rank_.emplace(rank, key);
    return held->second.bytes;
  }

  void offer(std::uint64_t key, double rank, const Bytes& bytes, std::uint64_t limit_bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes->size() > limit_bytes || !pieces_.try_emplace(key, Held{rank, bytes}).second) return;
    by_rank_.emplace(rank, key);
    for (size_ += bytes->size(); size_ > limit_bytes; by_rank_.erase(by_rank_.begin())) {
      size_ -= pieces_.extract(by_rank_.begin()->second).mapped().bytes->size();
    }
  }

 private:
  struct Held {
    double rank;
    Bytes bytes;
  };

  std::mutex mutex_;
  std::map<std::uint64_t, Held> pieces_;
  std::set<std::pair<double, std::uint64_t>> by_rank_;
  std::uint64_t size_ = 0;
};

}  // namespace skimdex::cache
