#pragma once

#include "rules/rule_store.h"

namespace skimdex::rules {

/// Keeps a live run's rule state and undelivered actions in a RuleStore, as a server does. Actions that do not fit in
/// the delivery queue wait on disk, so a dead receiver blocks neither the events nor the other receivers.
class PersistentRules {
 public:
  /// `journal` names the journal that the events come through, and is empty if there is none.
  PersistentRules(const std::string& path, std::vector<Rule> rules, std::string journal,
                  std::function<void(const std::string&)> on_notice);

  RuleEngine& engine() { return *engine_; }
  /// Returns the sequence number of the last journal event that the rules have processed.
  [[nodiscard]] std::uint64_t position() const { return position_; }

  /// Atomically stores the engine's changes, the actions of `firings` and the new position. Then queues the actions,
  /// and blocks if too many are undelivered.
  void commit(std::vector<Firing>& firings, std::uint64_t position);
  /// Makes all commits so far survive a power cut. Thread-safe.
  void sync() { store_.sync(); }
  /// Delivers what it can. Returns the number of actions that have failed or still wait.
  std::uint64_t finish();
  /// Returns the number of undelivered actions in the store.
  [[nodiscard]] std::uint64_t waiting() const { return waiting_; }

 private:
  /// Counts a stored action, and queues it unless its destination is behind.
  void add(DeliveryQueue::Item item);
  /// Queues an action. If its destination's queue is full, marks the destination as behind and returns false.
  bool try_enqueue(DeliveryQueue::Item item);
  void note_done(const DeliveryQueue::Item& item);
  /// Queues more of the actions that wait on disk. Returns true if any destination was behind.
  bool refill();

  std::function<void(const std::string&)> on_notice_;
  RuleStore store_;
  std::optional<RuleEngine> engine_;
  std::string journal_;
  std::uint64_t position_ = 0;
  /// Each destination is one owner in the delivery queue. If a destination is behind, its value is the number after
  /// which its actions are only in the store.
  std::map<std::string, std::optional<std::uint64_t>> destinations_;
  std::atomic<std::uint64_t> waiting_ = 0;
  std::atomic<std::uint64_t> waiting_bytes_ = 0;
  /// The queue is the last member, because its threads use the store.
  DeliveryQueue delivery_queue_;
};

}  // namespace skimdex::rules
