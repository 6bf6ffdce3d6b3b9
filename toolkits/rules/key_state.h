#pragma once

#include "rules/matcher.h"

namespace skimdex::rules {

/// Holds one rule's state for one value of its `per` field. docs/format.md specifies how it is stored.
struct KeyState {
  /// The times of two firings are kept, so that one wrong time neither silences the rule nor ends its cooldown.
  std::optional<records::Nanoseconds> fired_at;
  std::optional<records::Nanoseconds> fired_before;
  /// With `for`, this is the time of the last failing event. With `every` and `silent`, it is that of the latest event.
  std::optional<records::Nanoseconds> settled_at;
  /// With `for`, these say since when the condition has held, and whether the rule has fired since. With `silent`, the
  /// flag says whether the rule has fired since the latest event.
  std::optional<records::Nanoseconds> held_since;
  bool has_fired_while_held = false;
  /// These are the times of the `after` event that armed the rule, and of the latest `until` event.
  std::optional<records::Nanoseconds> started_at;
  std::optional<records::Nanoseconds> ended_at;
  /// With `count`, this holds the sorted times of the events counted so far.
  std::vector<records::Nanoseconds> times;
  /// With `every` and `silent`, `last_event` is the latest event as JSON, if it passed the condition. With `every`,
  /// `passed` counts the events that passed in this period.
  std::string last_event;
  std::uint64_t passed = 0;

  SKIMDEX_FIELDS(fired_at, fired_before, settled_at, held_since, has_fired_while_held, started_at, ended_at, times,
                 last_event, passed)

  [[nodiscard]] std::size_t bytes() const;
  /// Returns true if the state can be dropped, because from `now` on it acts like a fresh one.
  [[nodiscard]] bool is_expired(const Rule& rule, records::Nanoseconds now) const;
  /// Updates the state with one match, and returns true if the rule fires.
  bool take(const Rule& rule, RuleMatch::Kind kind, records::Nanoseconds time);
  bool reaches_count(const Rule& rule, records::Nanoseconds time);
  [[nodiscard]] bool is_in_cooldown(const Rule& rule, records::Nanoseconds time) const;
  /// Records an event for `every` and `silent`. `event` is empty if it failed the condition.
  void remember(std::string event, records::Nanoseconds time);
};

}  // namespace skimdex::rules
