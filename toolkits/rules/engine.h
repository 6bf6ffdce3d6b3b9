#pragma once

#include <set>

#include "rules/firing.h"
#include "rules/key_state.h"

namespace skimdex {

/// The rules of one rule base, and what they remember. The same events give the same firings, however they are batched.
class RuleEngine {
 public:
  /// What makes `every` and `silent` fire: the times of the events, or advance() and the events' arrivals.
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
  [[nodiscard]] bool has_seen_times() const { return has_seen_times_; }

  /// The first half of process(), which changes no state. It calls `visitor(row, time, matches)` for each live event
  /// whose time is not malformed, and adds to the batch's faults.
  using MatchVisitor = std::function<void(std::uint32_t, std::optional<Nanoseconds>, std::span<const RuleMatch>)>;
  void match(EventBatch& batch, const MatchVisitor& visitor);
  /// The second half, for one event. Returns why some rule could not use it; empty if all could.
  std::string take(const Event& event, Nanoseconds time, std::span<const RuleMatch> matches, const Visitor& on_firing);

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
  struct RuleState {
    std::map<std::string, KeyState> keys;
    std::optional<Nanoseconds> next_tick;
  };

  /// Throws ErrorCode::kDamaged if the event is of no use to the rule.
  void apply(const RuleMatch& match, const Event& event, Nanoseconds time, const Visitor& on_firing);
  void require_room(Nanoseconds now);
  void start_clock(Nanoseconds now);
  KeyState& state_of(std::uint32_t number, const std::string& key, Nanoseconds time);
  /// When the rule is to fire for a key that sends nothing more.
  [[nodiscard]] std::tuple<Nanoseconds, std::uint32_t, std::string> deadline_of(std::uint32_t number,
                                                                                const std::string& key) const;
  void fire_for_silence(const Visitor& on_firing);
  void end_period(Nanoseconds now, const Visitor& on_firing);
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
  /// The keys of `silent` rules that have not fired since their last event, once the clock has started.
  std::set<std::tuple<Nanoseconds, std::uint32_t, std::string>> deadlines_;
  bool has_clock_started_ = false;
  /// With the clock of the wall: the first moments of this engine, in which no silence fires.
  std::pair<Nanoseconds, Nanoseconds> grace_;
  /// With the clock of the wall: the arrival of the event that is being taken.
  Nanoseconds arrival_ = 0;
  /// Once events have shown times of their own, one that has none must not move a replay's clock to today.
  bool has_seen_times_ = false;
  std::optional<Nanoseconds> first_leap_to_;
  /// With the clock of the events: those that came after a later one, to a rule that has state.
  Nanoseconds latest_time_ = INT64_MIN;
  std::uint64_t late_events_ = 0;
  std::uint64_t firings_ = 0;
  /// What the last id is the digest of. It is kept for its memory.
  std::string id_text_;
  std::size_t state_bytes_ = 0;
  std::size_t refusals_ = 0;

  bool keeps_changes_ = false;
  std::set<std::pair<std::uint32_t, std::string>> changed_keys_;
  std::set<std::uint32_t> changed_ticks_;
  std::uint64_t stored_firings_ = 0;
};

}  // namespace skimdex
