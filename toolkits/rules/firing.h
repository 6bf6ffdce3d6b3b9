#pragma once

#include "rules/rule.h"

namespace skimdex::rules {

struct Firing {
  std::string id;
  /// The firings of a rule base are numbered from 1.
  std::uint64_t number = 0;
  std::string rule;
  records::Nanoseconds time = 0;
  /// The key is the value of the rule's `per` field.
  std::optional<std::string> key;
  /// Holds the texts of the rule's `log` actions, or else the first message of its other actions.
  std::string message;
  bool is_logged = false;
  std::vector<Delivery> deliveries;

  /// Formats the firing as JSON. `event` is JSON too, and is included unless it is empty.
  [[nodiscard]] std::string json(std::string_view own_message, std::string_view event = {}) const;
};

/// Returns true if the placeholder `{name}` describes the firing when the event has no such field.
inline bool is_firing_variable(std::string_view name) {
  return name == "time" || name == "count" || name == "rule" || name == "firing";
}

/// Fills in the firing's message and deliveries. `count` is the number of events that caused it.
void add_actions(Firing& firing, const Rule& rule, const Event& event, std::uint64_t count);

}  // namespace skimdex::rules
