#pragma once

#include "rules/matcher.h"

namespace skimdex {

/// What one rule remembers about one value of its `per` field. docs/format.md specifies how it is stored.
struct KeyState {
  /// Of the last two firings, so that one stray time neither silences the rule nor ends its cooldown.
  std::optional<Nanoseconds> fired_at;
  std::optional<Nanoseconds> fired_before;
  /// For `for`, the time of the last event that failed; for `every` and `silent`, that of the latest event.
  std::optional<Nanoseconds> settled_at;
  /// For `for`: since when the condition has held, and whether the rule has fired since. `silent` uses the
  /// second for whether it has fired since the latest event.
  std::optional<Nanoseconds> held_since;
  bool has_fired_while_held = false;
  /// The times of the latest events of `after` and `until`.
  std::optional<Nanoseconds> started_at;
  std::optional<Nanoseconds> ended_at;
  /// For `count`: sorted.
  std::vector<Nanoseconds> times;
  /// For `every` and `silent`: the last event as JSON, if that passed. For `every`: the events that have passed in this
  /// period.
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
  /// For `every` and `silent`. `event` is empty if it has failed.
  void remember(std::string event, Nanoseconds time);
};

}  // namespace skimdex
