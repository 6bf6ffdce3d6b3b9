#pragma once

#include "rules/rule.h"

namespace skimdex {

struct Firing {
  std::string id;
  /// Within its rule base, from 1.
  std::uint64_t number = 0;
  std::string rule;
  Nanoseconds time = 0;
  /// The value of the rule's `per` field.
  std::optional<std::string> key;
  /// The texts of its logs, or else the first message of its other actions.
  std::string message;
  bool is_logged = false;
  std::vector<Delivery> deliveries;

  /// With `event`, which is JSON, unless that is empty.
  [[nodiscard]] std::string json(std::string_view own_message, std::string_view event = {}) const;
};

/// Whether `{name}` in a text tells of the firing where the event has no such field.
inline bool tells_of_firing(std::string_view name) {
  return name == "time" || name == "count" || name == "rule" || name == "firing";
}

/// Fills in the message and the deliveries. `count` is the number of events that brought it about.
void add_actions(Firing& firing, const Rule& rule, const Event& event, std::uint64_t count);

}  // namespace skimdex
