#pragma once

#include <atomic>
#include <deque>

#include "rules/sender.h"

namespace skimdex {

/// Delivers actions in the background, and tries again after failures. Each owner's actions for one destination keep
/// their order, and no destination waits for another. Thread-safe.
class Courier {
 public:
  struct Item {
    std::string owner;
    std::uint64_t number = 0;
    Delivery delivery;
  };
  /// They run on the courier's threads, and must not throw.
  struct Callbacks {
    /// For an action that needs no further try: it has arrived, or it is a program that has failed.
    std::function<void(const Item&)> on_done;
    std::function<void(const std::string&)> on_notice;
    /// It is asked before each attempt. While it says so, the owner's actions wait.
    std::function<bool(const std::string& owner)> is_on_hold;
  };
  struct Backlog {
    std::size_t items = 0;
    std::size_t bytes = 0;
    /// Why one of them is waiting.
    std::string trouble;

    [[nodiscard]] bool is_full() const { return items >= 10'000 || bytes >= 64 << 20; }
  };

  Courier(ActionPolicy policy, Callbacks callbacks) : sender_(std::move(policy)), callbacks_(std::move(callbacks)) {}
  /// Drops what is left.
  ~Courier();

  /// By default it never gives up. From now on it does so for a destination that has failed for some seconds.
  void lose_patience();
  void add(Item item);
  void forget(const std::string& owner);
  [[nodiscard]] Backlog backlog(const std::string& owner) const;
  /// Calls keep_waiting().
  void wait_until(const std::string& owner, const std::function<bool(const Backlog&)>& is_enough) const;
  [[nodiscard]] std::uint64_t given_up() const { return given_up_; }
  /// Those of them that are never tried again.
  [[nodiscard]] std::uint64_t failed_programs() const { return failed_programs_; }

 private:
  using Clock = std::chrono::steady_clock;
  /// An owner, a destination, and whether that has refused these items once; they then hold up no others.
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
  /// Nothing if it has arrived. A receiver may put off the next try by moving `not_before`.
  std::optional<Error> attempt(const Item& item, Clock::time_point& not_before);
  /// Takes the outcome for the lane's first item, and returns what to tell.
  std::string settle(Lanes::iterator lane, const std::optional<Error>& failure);
  void drop_first(Lane& lane);

  ActionSender sender_;
  Callbacks callbacks_;
  mutable std::mutex mutex_;
  mutable std::condition_variable has_work_;
  mutable std::condition_variable has_shrunk_;
  Lanes lanes_;
  std::map<std::string, Backlog> backlogs_;
  std::vector<std::thread> threads_;
  bool is_patient_ = true;
  std::atomic<bool> is_closing_ = false;
  std::atomic<std::uint64_t> given_up_ = 0;
  std::atomic<std::uint64_t> failed_programs_ = 0;
};

}  // namespace skimdex
