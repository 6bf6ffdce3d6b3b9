#pragma once

#include "records/event_time.h"
#include "records/field_expression.h"
#include "rules/action.h"

namespace skimdex::rules {

/// docs/rules.md explains each field. A duration that is not given is 0.
struct Rule {
  std::string name;
  /// Lists the event types that the rule sees. An empty list means all types.
  std::vector<std::string> on;
  /// A null condition passes all events.
  std::shared_ptr<const records::FieldExpression> condition;
  std::string per;
  std::vector<std::string> after;
  std::vector<std::string> until;
  records::Nanoseconds every = 0;
  records::Nanoseconds cooldown = 0;
  records::Nanoseconds holds_for = 0;
  std::uint64_t count = 1;
  records::Nanoseconds within = 0;
  records::Nanoseconds silent = 0;
  std::vector<RuleAction> actions;

  /// Returns true if the rule has a duration, and so needs the times of its events.
  [[nodiscard]] bool is_timed() const {
    return is_clock_driven() || cooldown > 0 || holds_for > 0 || (within > 0 && count > 1);
  }
  /// Returns true if the passing of time fires the rule, and not an event.
  [[nodiscard]] bool is_clock_driven() const { return every > 0 || silent > 0; }
  [[nodiscard]] bool has_state() const { return is_timed() || count > 1 || !after.empty(); }
  /// Returns the digest that keys the rule's stored state. It omits the actions and cooldown, so those may be edited.
  [[nodiscard]] std::string mark() const;
  /// Returns the field names in the placeholders of the rule's actions.
  [[nodiscard]] std::vector<std::string> placeholder_fields() const;
};

struct RuleReadOptions {
  /// Names the rule file in error messages.
  std::string origin;
  /// Relative paths are resolved against this folder.
  std::string folder;
  bool is_served = false;
  /// If a policy is set, it must allow every action.
  const ActionPolicy* policy = nullptr;
};

/// Parses a rule file. Throws ErrorCode::kBadRequest with the line of the mistake.
std::vector<Rule> read_rules(std::string_view yaml, const RuleReadOptions& options);
std::vector<Rule> read_rule_file(const std::string& path);

}  // namespace skimdex::rules
