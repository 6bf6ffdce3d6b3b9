#pragma once

#include <unordered_map>

#include "rules/rule.h"

namespace skimdex::rules {

/// Says how one event affects one rule.
struct RuleMatch {
  /// The kinds are listed in the order in which they take effect.
  enum class Kind : std::uint8_t { kEnds, kPasses, kFails, kStarts };

  std::uint32_t row = 0;
  std::uint32_t rule = 0;
  Kind kind = Kind::kPasses;

  SKIMDEX_FIELDS(rule, kind)

  auto operator<=>(const RuleMatch&) const = default;
};

/// Finds the rules that each event affects. Comparisons of a field with a constant ("guards") are indexed across all
/// rules, and a rule's full condition is evaluated only for the events that may pass its guard.
class RuleMatcher {
 public:
  /// `rules` must outlive this object.
  explicit RuleMatcher(const std::vector<Rule>& rules);

  /// Returns sorted matches, with kFails only for rules that have `for` or `every`. Appends to the batch's faults.
  std::vector<RuleMatch> match(records::EventBatch& batch, const expr::Positions& rows);
  /// Returns the probable mistakes in the rules that the run has revealed.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  using RuleNumbers = std::vector<std::uint32_t>;
  /// Holds the guards' constants, rounded to double and sorted, each with its rule's number.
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
  void add_candidates(const Event& event, std::uint32_t row, RulesOfType& type, std::vector<RuleMatch>& matches);
  void add_candidates(const FieldValue& value, std::uint32_t row, const FieldGuards& guards);
  void add_candidates(std::uint32_t rule, std::uint32_t row);
  void note_seen_placeholders(const Event& event);

  const std::vector<Rule>& rules_;
  std::map<std::string, RulesOfType, std::less<>> by_type_;
  RulesOfType for_any_type_;
  /// During match(), these hold each rule's candidate rows, and the rules that have candidates.
  std::vector<expr::Positions> candidates_;
  RuleNumbers rules_with_candidates_;
  /// Maps each placeholder that no event has had as a field to the first rule that uses it.
  std::map<std::string, std::uint32_t> unseen_placeholders_;
};

}  // namespace skimdex::rules
