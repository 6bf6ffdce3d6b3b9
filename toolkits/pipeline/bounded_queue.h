#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <vector>

namespace skimdex::pipeline {

/// How long a source waits for events before it returns control to the runner.
inline constexpr std::chrono::milliseconds kSourceTimeout{50};

/// A queue from a producer thread to consumer threads, limited in both items and bytes. Thread-safe.
template <typename Item>
class BoundedQueue {
 public:
  /// When the queue is full, add() drops the oldest items if `is_lossy`, and otherwise blocks.
  BoundedQueue(std::size_t max_items, bool is_lossy) : max_items_(max_items), is_lossy_(is_lossy) {}

  /// Returns false, and adds nothing, once the queue is closed.
  bool add(Item item, std::size_t bytes) {
    std::unique_lock lock(mutex_);
    for (; is_lossy_ && is_full(); ++dropped_) take_first();
    has_room_.wait(lock, [&] { return is_closed_ || !is_full(); });
    if (is_closed_) return false;
    items_.emplace_back(std::move(item), bytes);
    bytes_ += bytes;
    has_items_.notify_one();
    return true;
  }

  /// Moves items to `taken` until that holds `most`, waiting briefly if there are none. Once the queue is closed and
  /// empty, it returns false or throws the failure that was passed to close().
  bool take(std::size_t most, std::vector<Item>& taken) {
    std::unique_lock lock(mutex_);
    has_items_.wait_for(lock, kSourceTimeout, [&] { return is_closed_ || !items_.empty(); });
    if (items_.empty() && failure_) std::rethrow_exception(failure_);
    if (items_.empty()) return !is_closed_;
    while (taken.size() < most && !items_.empty()) taken.push_back(take_first());
    has_room_.notify_one();
    return true;
  }

  void close(const std::exception_ptr& failure = nullptr) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(is_closed_, true)) failure_ = failure;
    has_items_.notify_all();
    has_room_.notify_all();
  }

  [[nodiscard]] std::uint64_t dropped() const {
    const std::scoped_lock lock(mutex_);
    return dropped_;
  }

 private:
  static constexpr std::size_t kMaxBytes = 64 << 20;

  [[nodiscard]] bool is_full() const { return items_.size() >= max_items_ || bytes_ >= kMaxBytes; }

  Item take_first() {
    Item first = std::move(items_.front().first);
    bytes_ -= items_.front().second;
    items_.pop_front();
    return first;
  }

  std::size_t max_items_;
  bool is_lossy_;
  mutable std::mutex mutex_;
  std::condition_variable has_items_;
  std::condition_variable has_room_;
  std::deque<std::pair<Item, std::size_t>> items_;
  std::size_t bytes_ = 0;
  std::uint64_t dropped_ = 0;
  bool is_closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace skimdex::pipeline
