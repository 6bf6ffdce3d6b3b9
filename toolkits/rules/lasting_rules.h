#pragma once

#include "rules/rule_store.h"

namespace skimdex {

/// Keeps a live run's rule state and undelivered actions in a rule store, as a server does. Actions for which the
/// courier has no room wait on disk, so a dead receiver holds up neither the events nor the other receivers.
class LastingRules {
 public:
  /// `journal` names the journal that the events come through; empty if there is none.
  LastingRules(const std::string& path, std::vector<Rule> rules, std::string journal,
               std::function<void(const std::string&)> on_notice);

  RuleEngine& engine() { return *engine_; }
  /// The events of the journal up to this one have had their effect already.
  [[nodiscard]] std::uint64_t position() const { return position_; }

  /// Stores what the engine has changed, the actions of `firings` and the new position, all or none. It then sends the
  /// actions, and waits if too many are undelivered.
  void commit(std::vector<Firing>& firings, std::uint64_t position);
  /// Thread-safe.
  void sync() { store_.sync(); }
  /// Delivers what it can. Returns the number of actions that have failed or still wait.
  std::uint64_t finish();
  /// Those that the store holds.
  [[nodiscard]] std::uint64_t waiting() const { return waiting_; }

 private:
  /// Takes an action that is in the store.
  void add(Courier::Item item);
  /// Gives it to the courier. Returns false if that has enough for its destination, which is then behind.
  bool offer(Courier::Item item);
  void note_done(const Courier::Item& item);
  /// Gives the courier more of the actions that it had no room for. Returns whether any destination was behind.
  bool refill();

  std::function<void(const std::string&)> on_notice_;
  RuleStore store_;
  std::optional<RuleEngine> engine_;
  std::string journal_;
  std::uint64_t position_ = 0;
  /// The courier takes each destination for an owner. For one that is behind, the actions after this number are in the
  /// store alone.
  std::map<std::string, std::optional<std::uint64_t>> destinations_;
  std::atomic<std::uint64_t> waiting_ = 0;
  std::atomic<std::uint64_t> waiting_bytes_ = 0;
  /// Last, since its threads use the store.
  Courier courier_;
};

}  // namespace skimdex
