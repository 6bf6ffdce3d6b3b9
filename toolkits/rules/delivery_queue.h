#pragma once

#include <atomic>
#include <deque>

#include "rules/sender.h"

namespace skimdex::rules {

/// Delivers actions in the background, and retries after failures. Each owner's actions for one destination keep their
/// order, and no destination waits for another. Thread-safe.
class DeliveryQueue {
 public:
  struct Item {
    std::string owner;
    std::uint64_t number = 0;
    Delivery delivery;
  };
  /// The callbacks run on the queue's threads, and must not throw.
  struct Callbacks {
    /// Is called when an action needs no retry: it was delivered, or it is a program that failed.
    std::function<void(const Item&)> on_done;
    std::function<void(const std::string&)> on_notice;
    /// Is called before each attempt. The owner's actions wait as long as it returns true.
    std::function<bool(const std::string& owner)> is_on_hold;
  };
  struct Backlog {
    std::size_t items = 0;
    std::size_t bytes = 0;
    /// Describes the latest failure, or is empty.
    std::string last_error;

    [[nodiscard]] bool is_full() const { return items >= 10'000 || bytes >= 64 << 20; }
  };

  DeliveryQueue(ActionPolicy policy, Callbacks callbacks)
      : sender_(std::move(policy)), callbacks_(std::move(callbacks)) {}
  /// Discards the undelivered actions.
  ~DeliveryQueue();

  /// From now on, gives up on a destination that has failed for a few seconds. By default, retries never end.
  void limit_retries();
  void add(Item item);
  void forget(const std::string& owner);
  [[nodiscard]] Backlog backlog(const std::string& owner) const;
  /// Blocks until the owner's backlog satisfies `is_enough`. Calls run_wait_callbacks().
  void wait_until(const std::string& owner, const std::function<bool(const Backlog&)>& is_enough) const;
  [[nodiscard]] std::uint64_t given_up() const { return given_up_; }
  /// Returns how many of the given_up() actions were programs, which are never retried.
  [[nodiscard]] std::uint64_t failed_programs() const { return failed_programs_; }

 private:
  using Clock = std::chrono::steady_clock;
  /// A lane is keyed by owner, destination, and whether its items were rejected once. Rejected items block no others.
  using LaneKey = std::tuple<std::string, std::string, bool>;

  struct Lane {
    std::deque<std::shared_ptr<const Item>> items;
    bool is_busy = false;
    Clock::time_point due;
    Clock::duration pause{};
    std::optional<Clock::time_point> failing_since;
  };
  using Lanes = std::map<LaneKey, Lane>;

  void work();
  /// Sends an item, and returns the error if that fails. A busy receiver may delay the retry through `not_before`.
  std::optional<Error> attempt(const Item& item, Clock::time_point& not_before);
  /// Records the outcome for the lane's first item. Returns a notice for the user, which may be empty.
  std::string record_outcome(Lanes::iterator lane, const std::optional<Error>& failure);
  void drop_first(Lane& lane);

  ActionSender sender_;
  Callbacks callbacks_;
  mutable std::mutex mutex_;
  mutable std::condition_variable has_work_;
  mutable std::condition_variable has_shrunk_;
  Lanes lanes_;
  std::map<std::string, Backlog> backlogs_;
  std::vector<std::thread> threads_;
  bool retries_forever_ = true;
  std::atomic<bool> is_closing_ = false;
  std::atomic<std::uint64_t> given_up_ = 0;
  std::atomic<std::uint64_t> failed_programs_ = 0;
};

}  // namespace skimdex::rules
