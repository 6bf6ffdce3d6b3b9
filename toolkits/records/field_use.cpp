#include "records/field_use.h"

#include <algorithm>

#include "expr/binder.h"
#include "expr/functions.h"
#include "expr/parser.h"
#include "expr/typing.h"

namespace skimdex::records {
namespace {

bool is_equality(const expr::Expr& node) {
  return node.op == expr::Op::kIn ||
         (node.op == expr::Op::kCompare && (node.links[0] == expr::Op::kEqual || node.links[0] == expr::Op::kNotEqual));
}

bool forwards_elements(expr::Op op) {
  return op == expr::Op::kIndex || op == expr::Op::kMask || op == expr::Op::kTake || op == expr::Op::kEvery;
}

/// Returns true if the node gives a number, whatever the fields hold.
bool is_surely_number(const expr::Expr& node) {
  if (forwards_elements(node.op)) return is_surely_number(node.args[0]);
  return node.op != expr::Op::kAbsent && node.kind != expr::Kind::kText;
}

bool is_order_or_difference(const expr::Expr& node) {
  return (node.op == expr::Op::kCompare && !is_equality(node)) ||
         (node.op == expr::Op::kChain && node.links[0] == expr::Op::kSubtract);
}

/// Returns the suffix for the node's operands if it treats them as times, and otherwise 0.
char time_suffix_for_operands(const expr::Expr& node) {
  const expr::MathFunction* function =
      node.op == expr::Op::kCall ? expr::find_math(node.text, node.args.size()) : nullptr;
  if (function != nullptr && function->is_calendar_part) return kLocalTimeSuffix;
  for (const expr::Expr& arg : node.args) {
    if (const std::optional<ClockTime> date = node.op == expr::Op::kCompare ? expr::date_literal(arg) : std::nullopt)
      return date->offset_s ? kUtcTimeSuffix : kLocalTimeSuffix;
  }
  return 0;
}

}  // namespace

bool names_field(const expr::Expr& node) {
  return node.op == expr::Op::kQuotedName || (node.op == expr::Op::kName && !expr::constant_named(node.text));
}

FieldUses add_time_suffixes(expr::Expr& parsed, const ObjectNames& objects) {
  std::set<const expr::Expr*> fields;
  expr::for_each_free_name(parsed, [&](const expr::Expr& name) {
    if (names_field(name) && objects.is_field(name.text)) fields.insert(&name);
  });
  const auto is_field = [&](const expr::Expr& node) { return fields.contains(&node); };
  FieldUses uses;
  expr::for_each_node(parsed, [&](expr::Expr& node) {
    const char suffix = time_suffix_for_operands(node);
    const bool pairs_fields = is_order_or_difference(node) && std::ranges::count_if(node.args, is_field) > 1;
    for (expr::Expr& arg : node.args) {
      if (pairs_fields && is_field(arg)) uses[std::string(without_time_suffix(arg.text))].may_be_time = true;
      // An operand of == may well be text, so only a bare field name is treated as a time there.
      if (suffix == 0 || (is_equality(node) && !is_field(arg))) continue;
      expr::for_each_node(arg, [&](expr::Expr& inner) {
        if (!is_field(inner) || has_time_suffix(inner.text)) return;
        uses[inner.text].add(&inner == &arg ? FieldUse{.is_time = true}
                                            : FieldUse{.is_number = true, .may_be_time = true});
        inner.text += suffix;
      });
    }
  });
  return uses;
}

void for_each_use(const expr::Expr& bound, bool is_number,
                  const std::function<void(const std::string&, FieldUse)>& visitor) {
  if (bound.op == expr::Op::kAbsent) {
    const bool is_text = bound.kind == expr::Kind::kText;
    return visitor(bound.text, {.is_text = is_text, .is_number = is_number && !is_text});
  }
  // The operands in [first, end) share one kind, which may be any. All other operands are numbers.
  const bool is_choice = bound.op == expr::Op::kChoose || bound.op == expr::Op::kAlternative;
  const bool is_count = bound.op == expr::Op::kLength || bound.op == expr::Op::kSize;
  const std::size_t first = bound.op == expr::Op::kChoose ? 1 : 0;
  const std::size_t end = is_choice || is_equality(bound)           ? bound.args.size()
                          : forwards_elements(bound.op) || is_count ? 1
                                                                    : 0;
  if (is_equality(bound) || is_count) is_number = false;
  is_number |= std::any_of(bound.args.begin() + first, bound.args.begin() + end, is_surely_number);
  for (std::size_t i = 0; i < bound.args.size(); ++i)
    for_each_use(bound.args[i], is_number || i < first || i >= end, visitor);
}

}  // namespace skimdex::records
