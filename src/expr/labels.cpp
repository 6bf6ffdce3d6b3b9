#include "expr/labels.h"

#include <array>
#include <cmath>

#include "base/text.h"
#include "expr/evaluate.h"

namespace skimdex::expr {
namespace {

Expr narrowest_literal(const std::string& text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "false") return make_flag(word == "true");
  if (const auto integer = number_in<std::int64_t>(text)) return make_integer(*integer);
  if (const auto real = number_in<double>(text); real && std::isfinite(*real)) return make_real(*real);
  return {.kind = Kind::kText, .text = text};
}

Expr value_for(const Expr& label, const std::string& text) {
  // A flag that a file lacks is false.
  Expr value{.op = text.empty() && label.kind != Kind::kBool ? Op::kEmpty : Op::kLiteral, .text = text};
  if (!text.empty() && label.kind != Kind::kText) value = narrowest_literal(text);
  if (!text.empty() && label.kind == Kind::kReal) value = make_real(static_cast<double>(value.number()));
  value.kind = label.kind;
  value.place = label.place;
  return value;
}

/// Replaces the untaken side of `c ? a : b`, where `c` is constant, by zero. That side may name a column that this file
/// lacks, as in `simulated ? Jet_pt * scale : Jet_pt`, which would make the result missing. An array is kept if it
/// alone gives the result its shape.
void drop_side_not_taken(Expr& choice) {
  const bool takes_first = choice.args[0].number() != 0;
  Expr& other = choice.args[takes_first ? 2 : 1];
  if (other.is_array && !choice.args[takes_first ? 1 : 2].is_array) return;
  const Expr label{.kind = other.kind, .place = other.place};
  other = value_for(label, other.kind == Kind::kBool ? "false" : "0");
}

bool is_foldable(Op op) { return op != Op::kScope && op != Op::kStep; }

/// Replaces labels by their values and folds constants. Returns whether `expr` contained a label.
bool substitute(Expr& expr, const Labels& labels) {
  if (expr.op == Op::kLabel) {
    expr = value_for(expr, label_value(labels, expr.text));
    return true;
  }
  if (expr.op == Op::kIfSimulated) expr = Expr(std::move(expr.args[is_simulated(labels) ? 0 : 1]));
  bool has_label = false;
  for (Expr& arg : expr.args) has_label |= substitute(arg, labels);
  const auto is_literal = [](const Expr& arg) { return arg.op == Op::kLiteral; };
  if (has_label && expr.op == Op::kChoose && is_literal(expr.args[0])) drop_side_not_taken(expr);
  if (has_label && !expr.is_array && expr.kind != Kind::kText && is_foldable(expr.op) &&
      std::ranges::all_of(expr.args, is_literal)) {
    const Value value = Evaluator(1, nullptr).value_of(expr);
    if (value.state(0) == kPresent) expr = literal_of(value, expr);
  }
  return has_label;
}

bool may_evaluate_to(bool wanted, const Expr& expr, const Labels& labels) {
  bool has_label = false;
  bool has_more = false;
  for_each_node(expr, [&](const Expr& node) {
    has_label |= node.op == Op::kLabel;
    has_more |= node.args.empty() && node.op != Op::kLabel && node.op != Op::kLiteral;
  });
  if (!has_label) return true;
  if (!has_more) {
    Expr test = wanted ? expr : make_node(Op::kNot, Kind::kBool, list_of(expr));
    apply_labels(test, labels);
    Evaluator evaluator(1, nullptr);
    return evaluator.passing(test)[0] != 0 || evaluator.issues().overflow;
  }
  if (expr.op == Op::kNot || expr.op == Op::kDefined || (expr.op == Op::kPasses && wanted))
    return may_evaluate_to(wanted != (expr.op == Op::kNot), expr.args[0], labels);
  if (expr.op != Op::kAnd && expr.op != Op::kOr) return true;
  const auto part_may_be = [&](const Expr& arg) { return may_evaluate_to(wanted, arg, labels); };
  return (expr.op == Op::kAnd) == wanted ? std::ranges::all_of(expr.args, part_may_be)
                                         : std::ranges::any_of(expr.args, part_may_be);
}

}  // namespace

void LabelTypes::add(const Labels& labels) {
  for (const auto& [name, text] : labels) {
    std::optional<LabelInfo>& info = found_[name];
    if (text.empty() || name == kKindLabel || name == kVersionLabel || name == kSampleLabel) continue;
    const Expr value = narrowest_literal(text);
    if (!info) info = {name, Kind::kBool};
    info->kind = std::max(info->kind, value.kind);
    info->magnitude = std::max(info->magnitude, value.magnitude);
  }
}

std::vector<LabelInfo> LabelTypes::all() const {
  std::vector<LabelInfo> infos;
  infos.reserve(found_.size());
  for (const auto& [name, info] : found_) {
    infos.push_back(info.value_or(LabelInfo{name, name == kSimulatedLabel ? Kind::kBool : Kind::kText}));
  }
  return infos;
}

std::string label_value(const Labels& labels, const std::string& name) {
  const auto found = labels.find(name);
  return found == labels.end() ? "" : found->second;
}

Labels with_changes(Labels labels, const Labels& changes) {
  for (const auto& [name, value] : changes) labels[name] = value;
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

Labels select_labels(const Labels& labels, std::span<const std::string> names) {
  Labels some;
  for (const std::string& name : names) some[name] = label_value(labels, name);
  return some;
}

bool is_simulated(const Labels& labels) {
  const Expr value = narrowest_literal(label_value(labels, kSimulatedLabel));
  return value.kind != Kind::kText && value.number() != 0;
}

Labels sample_of(const Labels& labels) {
  return select_labels(labels, std::array<std::string, 3>{kSampleLabel, kKindLabel, kVersionLabel});
}

void apply_labels(Expr& expr, const Labels& labels) { substitute(expr, labels); }

bool may_pass(const Expr& cut, const Labels& labels) { return may_evaluate_to(true, cut, labels); }

}  // namespace skimdex::expr

namespace skimdex {

std::string labels_text(const Labels& labels) {
  std::string text;
  for (const auto& [name, value] : labels) text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace skimdex
