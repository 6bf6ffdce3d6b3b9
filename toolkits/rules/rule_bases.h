#pragma once

#include "rules/rule_store.h"

namespace skimdex::rules {

/// A user's MQTT actions are published under this prefix, followed by the user's name.
inline constexpr std::string_view kFiringTopics = "skimdex/";

/// Holds the rule bases of a server's users. Once a call returns, its effects survive a kill. Except for broadcast()
/// and tick(), they also survive a power cut. Thread-safe.
class RuleBases {
 public:
  struct Outcome {
    std::uint64_t events = 0;
    std::uint64_t malformed = 0;
    /// Lists the first few faults, each with its line number.
    std::vector<std::pair<std::uint64_t, std::string>> faults;
    std::vector<Firing> firings;
  };

  /// Is thrown when a call exceeds a limit, such as the size of its firings. None of its events has had any effect.
  struct LimitExceeded : Error {
    using Error::Error;
  };

  /// Says what a user's rules may do. In every case the rules, their state and their undelivered actions stay stored.
  enum class UserStatus : std::uint8_t {
    kAdmitted,
    kUnconfirmed,  ///< The token file is unreadable. The rules get events, and their actions wait.
    kRemoved,      ///< The user has no token. The rules get no events, and their actions wait.
  };
  /// Is called before events are broadcast and before each delivery. It must be thread-safe, and must not throw.
  using StatusOf = std::function<UserStatus(const std::string& user)>;

  RuleBases(const std::string& path, ActionPolicy policy, StatusOf status_of,
            std::function<void(const std::string&)> on_notice);

  RuleStore& store() { return store_; }
  /// Replaces the user's rules, and returns their number. Unchanged rules keep their state.
  std::size_t put(const std::string& user, const std::string& yaml);
  /// These three functions return nullopt or false for a user who has no rules.
  std::optional<std::string> yaml_of(const std::string& user);
  bool remove(const std::string& user);
  std::optional<Outcome> post(const std::string& user, const std::vector<records::RawRecord>& records);

  /// Gives the events to every user who is not removed and has no full backlog. Returns the first faults by line.
  std::map<std::uint64_t, std::string> broadcast(const std::vector<records::RawRecord>& records);
  /// Fires the periodic rules that are due.
  void tick();
  [[nodiscard]] DeliveryQueue::Backlog backlog(const std::string& user) const { return delivery_queue_.backlog(user); }
  /// Returns how many broadcast events the user's rules have missed since the server started.
  std::uint64_t missed_by(const std::string& user) { return slot_of(user).missed; }

 private:
  struct Slot {
    std::mutex mutex;
    RuleStore::Base base;
    /// The engine is null whenever it might differ from the store. change() then rebuilds it.
    std::unique_ptr<RuleEngine> engine;
    std::atomic<std::uint64_t> missed = 0;
    bool was_suspended = false;
  };

  Slot& slot_of(const std::string& user);
  std::vector<Slot*> all_slots();
  /// Returns true if the slot has rules and its user has not been removed. The caller holds the slot's lock.
  bool is_active(Slot& slot);
  /// Runs `work`, and commits what it has changed. The caller holds the slot's lock.
  std::vector<Firing> change(Slot& slot, const std::function<void(RuleEngine&, const RuleEngine::Visitor&)>& work);
  Outcome apply(Slot& slot, const std::vector<records::RawRecord>& records);

  ActionPolicy policy_;
  StatusOf status_of_;
  std::function<void(const std::string&)> on_notice_;
  RuleStore store_;
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
  /// The queue is the last member, because its threads use the store.
  DeliveryQueue delivery_queue_;
};

}  // namespace skimdex::rules
