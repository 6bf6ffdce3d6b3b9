#pragma once

#include "records/event_time.h"
#include "records/field_expression.h"
#include "rules/action.h"

namespace skimdex {

/// docs/rules.md explains each part. A length of time that is not given is 0.
struct Rule {
  std::string name;
  /// Types of events. None stands for all.
  std::vector<std::string> on;
  /// Null passes all events.
  std::shared_ptr<const FieldExpression> condition;
  std::string per;
  std::vector<std::string> after;
  std::vector<std::string> until;
  Nanoseconds every = 0;
  Nanoseconds cooldown = 0;
  Nanoseconds holds_for = 0;
  std::uint64_t count = 1;
  Nanoseconds within = 0;
  Nanoseconds silent = 0;
  std::vector<RuleAction> actions;

  /// Whether it has a length of time, and so needs the times of its events.
  [[nodiscard]] bool is_timed() const {
    return is_by_clock() || cooldown > 0 || holds_for > 0 || (within > 0 && count > 1);
  }
  /// Whether the passing of time makes it fire, and no event.
  [[nodiscard]] bool is_by_clock() const { return every > 0 || silent > 0; }
  [[nodiscard]] bool has_state() const { return is_timed() || count > 1 || !after.empty(); }
  /// Names all but its actions and its cooldown, so its stored state is kept when only those change.
  [[nodiscard]] std::string mark() const;
  /// Those that its actions' texts name.
  [[nodiscard]] std::vector<std::string> shown_fields() const;
};

struct RuleReading {
  /// Names the text in errors.
  std::string origin;
  /// Where relative paths start.
  std::string folder;
  bool is_served = false;
  /// If set, each action must be allowed by it.
  const ActionPolicy* policy = nullptr;
};

/// Throws ErrorCode::kBadRequest with the line.
std::vector<Rule> read_rules(std::string_view yaml, const RuleReading& reading);
std::vector<Rule> read_rule_file(const std::string& path);

}  // namespace skimdex
