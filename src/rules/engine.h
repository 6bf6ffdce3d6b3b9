#pragma once

#include <set>

#include "rules/firing.h"
#include "rules/matcher.h"

namespace skimdex {

/// The rules of one rule base, and what they remember. The same events give the same firings, however they are batched.
class RuleEngine {
 public:
  /// What makes periodic rules fire: the times of the events, or advance().
  enum class Clock : std::uint8_t { kOfEvents, kOfWall };
  using Visitor = std::function<void(Firing&&)>;

  /// `salt` sets the ids of its firings apart from those of other rule bases.
  RuleEngine(std::vector<Rule> rules, Clock clock, std::string salt);
  RuleEngine(const RuleEngine&) = delete;
  RuleEngine& operator=(const RuleEngine&) = delete;

  [[nodiscard]] const std::vector<Rule>& rules() const { return rules_; }
  /// Takes the live events, and leaves them live. Adds to the batch's faults.
  void process(EventBatch& batch, const Visitor& on_firing);
  void advance(Nanoseconds now, const Visitor& on_firing);
  /// After a run: what is probably a mistake in the rules or the events.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// One piece of what it remembers. docs/format.md specifies it.
  struct Memory {
    std::string rule;
    std::string key;
    /// Empty for what it has forgotten.
    std::string state;
  };
  /// From then on, take_changes() must be called.
  void keep_changes() { keeps_changes_ = true; }
  std::vector<Memory> take_changes();
  /// False if it belongs to none of these rules.
  bool restore(const Memory& memory);

 private:
  struct KeyState {
    /// Of the last two firings, so that one stray time neither silences the rule nor ends its cooldown.
    std::optional<Nanoseconds> fired_at;
    std::optional<Nanoseconds> fired_before;
    /// For `for`, the time of the last event that failed; for `every`, that of the latest event.
    std::optional<Nanoseconds> settled_at;
    /// For `for`: since when the condition has held, and whether the rule has fired since.
    std::optional<Nanoseconds> held_since;
    bool has_fired_while_held = false;
    /// The times of the latest events of `after` and `until`.
    std::optional<Nanoseconds> started_at;
    std::optional<Nanoseconds> ended_at;
    /// For `count`: sorted.
    std::vector<Nanoseconds> times;
    /// For `every`: the last event as JSON, if that passed, and the events that have passed in this period.
    std::string last_event;
    std::uint64_t passed = 0;

    SKIMDEX_FIELDS(fired_at, fired_before, settled_at, held_since, has_fired_while_held, started_at, ended_at, times,
                   last_event, passed)

    [[nodiscard]] std::size_t bytes() const;
    /// Whether no event from `now` on could tell it from a new one.
    [[nodiscard]] bool is_spent(const Rule& rule, Nanoseconds now) const;
    /// Returns whether the rule fires.
    bool take(const Rule& rule, RuleMatch::Kind kind, Nanoseconds time);
    bool has_enough(const Rule& rule, Nanoseconds time);
    [[nodiscard]] bool is_cooling(const Rule& rule, Nanoseconds time) const;
    /// For `every`. `event` is empty if it has failed.
    void remember(std::string event, Nanoseconds time);
  };

  struct RuleState {
    std::map<std::string, KeyState> keys;
    std::optional<Nanoseconds> next_tick;
  };

  /// Throws ErrorCode::kDamaged if the event is of no use to the rule.
  void apply(const RuleMatch& match, const Event& event, Nanoseconds time, const Visitor& on_firing);
  void require_room(Nanoseconds now);
  void tick(std::uint32_t number, Nanoseconds time, const Visitor& on_firing);
  void fire(const Rule& rule, const std::string& key, const Event& event, Nanoseconds time, std::uint64_t count,
            const Visitor& on_firing);
  void note_change(std::uint32_t rule, const std::string& key);

  std::vector<Rule> rules_;
  RuleMatcher matcher_;
  Clock clock_;
  std::string salt_;
  /// These two are in step with the rules.
  std::vector<std::string> marks_;
  std::vector<RuleState> states_;
  std::map<std::string, std::uint32_t> numbers_by_mark_;
  /// The periodic rules by their next ticks, once the clock has started.
  std::set<std::pair<Nanoseconds, std::uint32_t>> ticks_;
  bool has_clock_started_ = false;
  /// Once events have shown times of their own, one that has none must not move a replay's clock to today.
  bool has_seen_times_ = false;
  std::optional<Nanoseconds> first_leap_to_;
  std::uint64_t firings_ = 0;
  std::size_t state_bytes_ = 0;
  std::size_t refusals_ = 0;

  bool keeps_changes_ = false;
  std::set<std::pair<std::uint32_t, std::string>> changed_keys_;
  std::set<std::uint32_t> changed_ticks_;
  std::uint64_t stored_firings_ = 0;
};

}  // namespace skimdex
