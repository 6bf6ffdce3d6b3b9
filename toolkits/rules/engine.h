#pragma once

#include <set>

#include "rules/firing.h"
#include "rules/key_state.h"

namespace skimdex::rules {

/// Rounds `time` down to a multiple of `period`, also before 1970.
inline records::Nanoseconds round_down(records::Nanoseconds time, records::Nanoseconds period) {
  return time - (time % period + period) % period;
}

/// Runs the rules of one rule base, and holds their state. The firings do not depend on how the events are batched.
class RuleEngine {
 public:
  /// Chooses what drives `every` and `silent`: the events' own times, or advance() and the events' arrival times.
  enum class Clock : std::uint8_t { kEventTime, kWallTime };
  using Visitor = std::function<void(Firing&&)>;

  /// `salt` makes the ids of the firings differ from those of other rule bases.
  RuleEngine(std::vector<Rule> rules, Clock clock, std::string salt);
  RuleEngine(const RuleEngine&) = delete;
  RuleEngine& operator=(const RuleEngine&) = delete;

  [[nodiscard]] const std::vector<Rule>& rules() const { return rules_; }
  /// Applies the rules to the batch's live events. Appends to its faults, but rejects no rows.
  void process(records::EventBatch& batch, const Visitor& on_firing);
  void advance(records::Nanoseconds now, const Visitor& on_firing);
  [[nodiscard]] bool has_seen_times() const { return has_seen_times_; }

  /// match() is the first half of process(), and changes no rule's state. It calls `visitor(row, time, matches)` for
  /// each live event whose time is not malformed, and appends to the batch's faults.
  using MatchVisitor =
      std::function<void(std::uint32_t, std::optional<records::Nanoseconds>, std::span<const RuleMatch>)>;
  void match(records::EventBatch& batch, const MatchVisitor& visitor);
  /// Runs the second half of process() for one event. Returns why a rule could not use it, or an empty string.
  std::string take(const Event& event, records::Nanoseconds time, std::span<const RuleMatch> matches,
                   const Visitor& on_firing);

  /// Returns the probable mistakes in the rules or the events that the run has revealed.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// Holds one row of the stored state. docs/format.md specifies it.
  struct StateEntry {
    std::string rule;
    std::string key;
    /// An empty state means that the row is to be deleted.
    std::string state;
  };
  /// Starts tracking changes of state. They pile up until take_changes() is called.
  void keep_changes() { keeps_changes_ = true; }
  std::vector<StateEntry> take_changes();
  /// Loads one row of stored state. Returns false if it belongs to none of these rules.
  bool restore(const StateEntry& entry);

 private:
  struct RuleState {
    std::map<std::string, KeyState> keys;
    std::optional<records::Nanoseconds> next_tick;
  };

  /// Throws ErrorCode::kDamaged if the rule cannot use the event.
  void apply(const RuleMatch& match, const Event& event, records::Nanoseconds time, const Visitor& on_firing);
  void require_room(records::Nanoseconds now);
  void start_clock(records::Nanoseconds now);
  KeyState& state_of(std::uint32_t number, const std::string& key, records::Nanoseconds time);
  /// Returns the entry of `deadlines_` that says when a `silent` rule fires if the key sends nothing more.
  [[nodiscard]] std::tuple<records::Nanoseconds, std::uint32_t, std::string> deadline_of(std::uint32_t number,
                                                                                         const std::string& key) const;
  void fire_for_silence(const Visitor& on_firing);
  void end_period(records::Nanoseconds now, const Visitor& on_firing);
  void tick(std::uint32_t number, records::Nanoseconds time, const Visitor& on_firing);
  void fire(const Rule& rule, const std::string& key, const Event& event, records::Nanoseconds time,
            std::uint64_t count, const Visitor& on_firing);
  void note_change(std::uint32_t rule, const std::string& key);

  std::vector<Rule> rules_;
  RuleMatcher matcher_;
  Clock clock_;
  std::string salt_;
  /// These two vectors have one entry for each rule.
  std::vector<std::string> marks_;
  std::vector<RuleState> states_;
  std::map<std::string, std::uint32_t> numbers_by_mark_;
  /// Orders the periodic rules by their next tick. It is empty until the clock starts.
  std::set<std::pair<records::Nanoseconds, std::uint32_t>> ticks_;
  /// Orders the keys of `silent` rules that have not fired since their last event. It is empty until the clock starts.
  std::set<std::tuple<records::Nanoseconds, std::uint32_t, std::string>> deadlines_;
  bool has_clock_started_ = false;
  /// With Clock::kWallTime, no `silent` rule fires in this interval after the engine's start.
  std::pair<records::Nanoseconds, records::Nanoseconds> grace_;
  /// With Clock::kWallTime, this is the arrival time of the current event.
  records::Nanoseconds arrival_ = 0;
  /// Once an event has had a time, an event without one must not move a replay's clock to the present.
  bool has_seen_times_ = false;
  std::optional<records::Nanoseconds> first_time_jump_;
  /// With Clock::kEventTime, these track the events that reached a stateful rule out of order.
  records::Nanoseconds latest_time_ = INT64_MIN;
  std::uint64_t late_events_ = 0;
  std::uint64_t firings_ = 0;
  /// This buffer for the input of a firing's id is reused to avoid allocations.
  std::string id_text_;
  std::size_t state_bytes_ = 0;
  std::size_t refusals_ = 0;

  bool keeps_changes_ = false;
  std::set<std::pair<std::uint32_t, std::string>> changed_keys_;
  std::set<std::uint32_t> changed_ticks_;
  std::uint64_t stored_firings_ = 0;
};

}  // namespace skimdex::rules
