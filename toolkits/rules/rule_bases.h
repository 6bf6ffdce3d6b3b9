#pragma once

#include "rules/rule_store.h"

namespace skimdex {

/// A user's MQTT actions go to the topics under this and the user's name.
inline constexpr std::string_view kFiringTopics = "skimdex/";

/// The rule bases of a server's users. What a call has returned survives a kill, and but for broadcast() and tick() a
/// power cut too. Thread-safe.
class RuleBases {
 public:
  struct Outcome {
    std::uint64_t events = 0;
    std::uint64_t malformed = 0;
    /// The first few, by line.
    std::vector<std::pair<std::uint64_t, std::string>> faults;
    std::vector<Firing> firings;
  };

  /// Thrown when events would give more firings than one call may, and none of them has had any effect.
  struct Flood : Error {
    using Error::Error;
  };

  /// What a user's rules may do. Whichever it is, they stay stored, with their state and their undelivered actions.
  enum class Standing : std::uint8_t {
    kAdmitted,
    kInDoubt,  ///< They get events, and their actions wait.
    kRemoved,  ///< They get no events, and their actions wait.
  };
  /// It is asked before each event and each delivery. It must be thread-safe, and must not throw.
  using StandingOf = std::function<Standing(const std::string& user)>;

  RuleBases(const std::string& path, ActionPolicy policy, StandingOf standing_of,
            std::function<void(const std::string&)> on_notice);

  RuleStore& store() { return store_; }
  /// Replaces the user's rules, and returns their number. Those that are unchanged keep their state.
  std::size_t put(const std::string& user, const std::string& yaml);
  /// These three give nothing, or false, for a user who has no rules.
  std::optional<std::string> yaml_of(const std::string& user);
  bool remove(const std::string& user);
  std::optional<Outcome> post(const std::string& user, const std::vector<RawRecord>& records);

  /// To the rules of all users but those who are removed, or whose actions have piled up. Returns the first faults by
  /// line.
  std::map<std::uint64_t, std::string> broadcast(const std::vector<RawRecord>& records);
  /// Fires the periodic rules that are due.
  void tick();
  [[nodiscard]] Courier::Backlog backlog(const std::string& user) const { return courier_.backlog(user); }
  /// Since the start: the broadcast events that the user's rules have not got.
  std::uint64_t missed_by(const std::string& user) { return slot_of(user).missed; }

 private:
  struct Slot {
    std::mutex mutex;
    RuleStore::Base base;
    /// Null while it is behind the store, or ahead of it.
    std::unique_ptr<RuleEngine> engine;
    std::atomic<std::uint64_t> missed = 0;
    bool was_suspended = false;
  };

  Slot& slot_of(const std::string& user);
  std::vector<Slot*> all_slots();
  /// Whether it has rules, and their user has not been removed. The caller has the slot's lock.
  bool is_active(Slot& slot);
  /// Runs `work`, and commits what it has changed. The caller has the slot's lock.
  std::vector<Firing> change(Slot& slot, const std::function<void(RuleEngine&, const RuleEngine::Visitor&)>& work);
  Outcome apply(Slot& slot, const std::vector<RawRecord>& records);

  ActionPolicy policy_;
  StandingOf standing_of_;
  std::function<void(const std::string&)> on_notice_;
  RuleStore store_;
  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
  /// Last, since its threads use the store.
  Courier courier_;
};

}  // namespace skimdex
