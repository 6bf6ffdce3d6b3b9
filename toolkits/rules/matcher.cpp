#include "rules/matcher.h"

#include <cmath>
#include <set>

#include "base/text.h"
#include "rules/firing.h"

namespace skimdex::rules {
namespace {

/// A guard is a comparison of a field with a constant that must hold for the condition to pass.
struct Guard {
  std::string field;
  expr::Op link = expr::Op::kEqual;
  const expr::Expr* constant = nullptr;
};

expr::Op mirrored(expr::Op link) {
  return link == expr::Op::kLess || link == expr::Op::kLessEqual ? expr::Op::kGreater
         : link == expr::Op::kEqual                              ? link
                                                                 : expr::Op::kLess;
}

/// Finds a guard among the terms of a conjunction. An equality is preferred, because it is the most selective.
void find_guard(const expr::Expr& term, std::optional<Guard>& guard) {
  if (term.op == expr::Op::kAnd) {
    for (const expr::Expr& operand : term.args) find_guard(operand, guard);
  }
  for (std::size_t i = 0; term.op == expr::Op::kCompare && i < term.links.size(); ++i) {
    const bool is_mirrored = term.args[i].op == expr::Op::kLiteral;
    const expr::Expr& field = term.args[is_mirrored ? i + 1 : i];
    const expr::Expr& constant = term.args[is_mirrored ? i : i + 1];
    const expr::Op link = term.links[i];
    if (field.op != expr::Op::kAbsent || constant.op != expr::Op::kLiteral || link == expr::Op::kNotEqual ||
        std::isnan(constant.real))
      continue;
    if (records::has_time_suffix(field.text)) continue;
    if (!guard || (link == expr::Op::kEqual && guard->link != expr::Op::kEqual))
      guard = {field.text, is_mirrored ? mirrored(link) : link, &constant};
  }
}

bool tracks_failures(const Rule& rule) { return rule.holds_for > 0 || rule.every > 0; }

}  // namespace

RuleMatcher::RuleMatcher(const std::vector<Rule>& rules) : rules_(rules), candidates_(rules.size()) {
  for (std::uint32_t number = 0; number < rules.size(); ++number) {
    const Rule& rule = rules[number];
    if (rule.on.empty()) add_rule(rule, number, for_any_type_);
    for (const std::string& type : rule.on) add_rule(rule, number, by_type_[type]);
    for (const std::string& type : rule.after) by_type_[type].started.push_back(number);
    for (const std::string& type : rule.until) by_type_[type].ended.push_back(number);
    for (std::string& name : rule.placeholder_fields()) {
      if (!is_firing_variable(name)) unseen_placeholders_.emplace(std::move(name), number);
    }
  }
}

void RuleMatcher::add_rule(const Rule& rule, std::uint32_t number, RulesOfType& type) {
  std::optional<Guard> guard;
  if (rule.condition && !tracks_failures(rule)) find_guard(rule.condition->tree(), guard);
  if (!guard) return type.unguarded.push_back(number);
  FieldGuards& guards = type.guarded[guard->field];
  guards.all.push_back(number);
  if (guard->constant->kind == expr::Kind::kText) return guards.texts[guard->constant->text].push_back(number);
  const bool is_upper = guard->link == expr::Op::kLess || guard->link == expr::Op::kLessEqual;
  Bounds& bounds = guard->link == expr::Op::kEqual ? guards.equal : is_upper ? guards.upper : guards.lower;
  const Bounds::value_type bound(static_cast<double>(guard->constant->number()), number);
  bounds.insert(std::ranges::upper_bound(bounds, bound), bound);
}

void RuleMatcher::add_candidates(std::uint32_t rule, std::uint32_t row) {
  if (candidates_[rule].empty()) rules_with_candidates_.push_back(rule);
  candidates_[rule].push_back(row);
}

void RuleMatcher::add_candidates(const FieldValue& value, std::uint32_t row, const FieldGuards& guards) {
  const auto* text = std::get_if<std::string>(&value);
  const std::optional<double> real = records::real_of(value);
  if (real && guards.texts.empty()) {
    // Rounding preserves order, so inclusive comparisons lose no rule.
    for (auto bound = guards.lower.begin(); bound != guards.lower.end() && bound->first <= *real; ++bound)
      add_candidates(bound->second, row);
    for (auto bound = guards.upper.rbegin(); bound != guards.upper.rend() && bound->first >= *real; ++bound)
      add_candidates(bound->second, row);
    for (const auto& bound : std::ranges::equal_range(guards.equal, *real, {}, &Bounds::value_type::first))
      add_candidates(bound.second, row);
  } else if (text != nullptr && guards.lower.empty() && guards.upper.empty() && guards.equal.empty()) {
    const auto found = guards.texts.find(*text);
    if (found == guards.texts.end()) return;
    for (const std::uint32_t rule : found->second) add_candidates(rule, row);
  } else {
    for (const std::uint32_t rule : guards.all) add_candidates(rule, row);
  }
}

void RuleMatcher::add_candidates(const Event& event, std::uint32_t row, RulesOfType& type,
                                 std::vector<RuleMatch>& matches) {
  type.was_seen = true;
  for (const std::uint32_t rule : type.started) matches.push_back({row, rule, RuleMatch::Kind::kStarts});
  for (const std::uint32_t rule : type.ended) matches.push_back({row, rule, RuleMatch::Kind::kEnds});
  for (const std::uint32_t rule : type.unguarded) add_candidates(rule, row);
  std::list<FieldValue> members;
  for (auto& [name, guards] : type.guarded) {
    const FieldValue* value = records::find_field(event, name, members);
    guards.was_seen |= value != nullptr;
    if (records::is_present(value)) add_candidates(*value, row, guards);
  }
}

void RuleMatcher::note_seen_placeholders(const Event& event) {
  std::list<FieldValue> members;
  std::erase_if(unseen_placeholders_,
                [&](const auto& unseen) { return records::find_field(event, unseen.first, members) != nullptr; });
}

std::vector<RuleMatch> RuleMatcher::match(records::EventBatch& batch, const expr::Positions& rows) {
  std::vector<RuleMatch> matches;
  for (const std::uint32_t row : rows) {
    const Event& event = batch.events[row];
    if (!unseen_placeholders_.empty()) note_seen_placeholders(event);
    add_candidates(event, row, for_any_type_, matches);
    const FieldValue* type = event.find("type");
    if (!records::is_present(type)) continue;
    const auto* text = std::get_if<std::string>(type);
    const auto found = text != nullptr ? by_type_.find(*text) : by_type_.find(records::plain_text(*type));
    if (found != by_type_.end()) add_candidates(event, row, found->second, matches);
  }
  std::vector<records::EventFault> faults;
  for (const std::uint32_t number : std::exchange(rules_with_candidates_, {})) {
    const Rule& rule = rules_[number];
    const expr::Positions candidates = std::exchange(candidates_[number], {});
    const auto add_match = [&](std::uint32_t row, bool passes) {
      if (passes || tracks_failures(rule))
        matches.push_back({row, number, passes ? RuleMatch::Kind::kPasses : RuleMatch::Kind::kFails});
    };
    if (!rule.condition) {
      for (const std::uint32_t row : candidates) add_match(row, true);
      continue;
    }
    const std::size_t first_fault = faults.size();
    rule.condition->evaluate(batch, candidates, faults, [&](const expr::Positions& some, const expr::Value& value) {
      for (std::size_t i = 0; i < some.size(); ++i) add_match(some[i], std::get<expr::Flags>(value.data)[i] != 0);
    });
    for (records::EventFault& fault : std::span(faults).subspan(first_fault))
      fault.cause = fmt::format("the rule {}: {}", rule.name, fault.cause);
    // An event is reported once, however many rules fail on it.
    if (faults.size() > 2 * batch.size) records::sort_and_dedupe_faults(faults);
  }
  std::ranges::move(faults, std::back_inserter(batch.faults));
  std::ranges::sort(matches);
  return matches;
}

std::vector<std::string> RuleMatcher::warnings() const {
  std::set<std::string> all;
  const auto add_unseen_fields = [&](const RulesOfType& type) {
    for (const auto& [name, guards] : type.guarded) {
      if (type.was_seen && !guards.was_seen)
        all.insert(fmt::format("the rule {}: no event had the field '{}'", rules_[guards.all[0]].name, name));
    }
  };
  add_unseen_fields(for_any_type_);
  std::vector<std::string> unseen_types;
  for (const auto& [name, type] : by_type_) {
    add_unseen_fields(type);
    if (!type.was_seen && !(type.guarded.empty() && type.unguarded.empty())) unseen_types.push_back(name);
  }
  if (for_any_type_.was_seen && !unseen_types.empty())
    all.insert(fmt::format("no event's field `type` was {}", join_some(unseen_types)));
  for (const auto& [name, rule] : unseen_placeholders_) {
    if (for_any_type_.was_seen)
      all.insert(fmt::format("the rule {}: no event had the field for {{{}}}", rules_[rule].name, name));
  }
  for (const Rule& rule : rules_) {
    for (const std::string& warning : rule.condition ? rule.condition->warnings() : std::vector<std::string>())
      all.insert(fmt::format("the rule {}: {}", rule.name, warning));
  }
  return {all.begin(), all.end()};
}

}  // namespace skimdex::rules
