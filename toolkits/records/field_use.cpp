#include "records/field_use.h"

#include <algorithm>

#include "expr/binder.h"
#include "expr/functions.h"
#include "expr/typing.h"

namespace skimdex {
namespace {

bool is_equality(const Expr& node) {
  return node.op == Op::kIn ||
         (node.op == Op::kCompare && (node.links[0] == Op::kEqual || node.links[0] == Op::kNotEqual));
}

bool hands_on_elements(Op op) { return op == Op::kIndex || op == Op::kMask || op == Op::kTake || op == Op::kEvery; }

/// Whether it is a number, whatever the fields hold.
bool is_surely_number(const Expr& node) {
  if (hands_on_elements(node.op)) return is_surely_number(node.args[0]);
  return node.op != Op::kAbsent && node.kind != Kind::kText;
}

bool is_order_or_difference(const Expr& node) {
  return (node.op == Op::kCompare && !is_equality(node)) || (node.op == Op::kChain && node.links[0] == Op::kSubtract);
}

/// 0 unless the node takes its operands for times.
char time_mark_under(const Expr& node) {
  const MathFunction* function = node.op == Op::kCall ? find_math(node.text, node.args.size()) : nullptr;
  if (function != nullptr && function->is_of_calendar) return kOnOwnClock;
  for (const Expr& arg : node.args) {
    if (const std::optional<ClockTime> date = node.op == Op::kCompare ? date_literal(arg) : std::nullopt)
      return date->offset_s ? kAsInstant : kOnOwnClock;
  }
  return 0;
}

}  // namespace

bool names_field(const Expr& node) {
  return node.op == Op::kQuotedName || (node.op == Op::kName && !constant_named(node.text));
}

FieldUses mark_times(Expr& parsed) {
  FieldUses uses;
  for_each_node(parsed, [&](Expr& node) {
    const char mark = time_mark_under(node);
    const bool pairs_fields = is_order_or_difference(node) && std::ranges::count_if(node.args, names_field) > 1;
    for (Expr& arg : node.args) {
      if (pairs_fields && names_field(arg)) uses[std::string(without_time_mark(arg.text))].may_be_time = true;
      // Beside ==, a field may well be text, and so is no part of any arithmetic.
      if (mark == 0 || (is_equality(node) && !names_field(arg))) continue;
      for_each_node(arg, [&](Expr& inner) {
        if (!names_field(inner) || has_time_mark(inner.text)) return;
        uses[inner.text].add(&inner == &arg ? FieldUse{.is_time = true}
                                            : FieldUse{.is_number = true, .may_be_time = true});
        inner.text += mark;
      });
    }
  });
  return uses;
}

void for_each_use(const Expr& bound, bool is_number, const std::function<void(const std::string&, FieldUse)>& visitor) {
  if (bound.op == Op::kAbsent) {
    const bool is_text = bound.kind == Kind::kText;
    return visitor(bound.text, {.is_text = is_text, .is_number = is_number && !is_text});
  }
  // The operands from `first` up to `end` are alike, and may be of any kind. All others are numbers.
  const bool is_choice = bound.op == Op::kChoose || bound.op == Op::kAlternative;
  const std::size_t first = bound.op == Op::kChoose ? 1 : 0;
  const std::size_t end = is_choice || is_equality(bound)                          ? bound.args.size()
                          : hands_on_elements(bound.op) || bound.op == Op::kLength ? 1
                                                                                   : 0;
  if (is_equality(bound) || bound.op == Op::kLength) is_number = false;
  is_number |= std::any_of(bound.args.begin() + first, bound.args.begin() + end, is_surely_number);
  for (std::size_t i = 0; i < bound.args.size(); ++i)
    for_each_use(bound.args[i], is_number || i < first || i >= end, visitor);
}

}  // namespace skimdex
