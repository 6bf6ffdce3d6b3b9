#pragma once

#include <unordered_map>

#include "rules/rule.h"

namespace skimdex {

/// What one event means to one rule.
struct RuleMatch {
  /// In the order in which they take effect.
  enum class Kind : std::uint8_t { kEnds, kPasses, kFails, kStarts };

  std::uint32_t row = 0;
  std::uint32_t rule = 0;
  Kind kind = Kind::kPasses;

  SKIMDEX_FIELDS(rule, kind)

  auto operator<=>(const RuleMatch&) const = default;
};

/// Finds the rules that events concern. Where a condition compares a field with a constant, the constants of all rules
/// are searched at once, and only the rules that this leaves are evaluated.
class RuleMatcher {
 public:
  /// `rules` must outlive it.
  explicit RuleMatcher(const std::vector<Rule>& rules);

  /// Sorted. A failed condition is told only to the rules that keep track of that. Adds to the batch's faults.
  std::vector<RuleMatch> match(EventBatch& batch, const Positions& rows);
  /// After a run: what is probably a mistake in the rules.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  using RuleNumbers = std::vector<std::uint32_t>;
  /// Sorted constants, rounded, each with its rule.
  using Bounds = std::vector<std::pair<double, std::uint32_t>>;

  struct FieldGuards {
    Bounds lower;
    Bounds upper;
    Bounds equal;
    std::unordered_map<std::string, RuleNumbers> texts;
    RuleNumbers all;
    bool was_seen = false;
  };

  struct RulesOfType {
    std::map<std::string, FieldGuards> guarded;
    RuleNumbers unguarded;
    RuleNumbers started;
    RuleNumbers ended;
    bool was_seen = false;
  };

  static void add_rule(const Rule& rule, std::uint32_t number, RulesOfType& type);
  void offer(const Event& event, std::uint32_t row, RulesOfType& type, std::vector<RuleMatch>& matches);
  void offer(const FieldValue& value, std::uint32_t row, const FieldGuards& guards);
  void offer(std::uint32_t rule, std::uint32_t row);
  void note_fields_of_texts(const Event& event);

  const std::vector<Rule>& rules_;
  std::map<std::string, RulesOfType, std::less<>> by_type_;
  RulesOfType for_any_type_;
  /// By rule, within one call; and the rules that have some.
  std::vector<Positions> candidates_;
  RuleNumbers offered_;
  /// The fields that actions' texts name and that no event has had, each with the first such rule.
  std::map<std::string, std::uint32_t> unseen_in_texts_;
};

}  // namespace skimdex
