#include "events/field_use.h"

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

}  // namespace

bool names_field(const Expr& node) {
  return node.op == Op::kQuotedName || (node.op == Op::kName && !constant_named(node.text));
}

std::vector<std::string> mark_times(Expr& parsed) {
  std::vector<std::string> times;
  for_each_node(parsed, [&](Expr& node) {
    const MathFunction* function = node.op == Op::kCall ? find_math(node.text, node.args.size()) : nullptr;
    bool is_on_own_clock = function != nullptr && function->is_of_calendar;
    bool takes_time = is_on_own_clock;
    for (const Expr& arg : node.args) {
      const auto date = node.op == Op::kCompare && !is_equality(node) ? date_literal(arg) : std::nullopt;
      takes_time |= date.has_value();
      is_on_own_clock |= date && !date->offset_s;
    }
    if (!takes_time) return;
    for_each_node(node, [&](Expr& inner) {
      if (!names_field(inner) || inner.text.ends_with(kOnOwnClock)) return;
      times.push_back(inner.text);
      if (is_on_own_clock) inner.text += kOnOwnClock;
    });
  });
  return times;
}

void for_each_use(const Expr& bound, FieldUse use, const std::function<void(const std::string&, FieldUse)>& visitor) {
  if (bound.op == Op::kAbsent) return visitor(bound.text, bound.kind == Kind::kText ? FieldUse::kText : use);
  // The operands from `first` up to `end` are alike, and may be of any kind. All others are numbers.
  const bool is_choice = bound.op == Op::kChoose || bound.op == Op::kAlternative;
  const std::size_t first = bound.op == Op::kChoose ? 1 : 0;
  const std::size_t end = is_choice || is_equality(bound)                          ? bound.args.size()
                          : hands_on_elements(bound.op) || bound.op == Op::kLength ? 1
                                                                                   : 0;
  if (is_equality(bound) || bound.op == Op::kLength) use = FieldUse::kAny;
  if (std::any_of(bound.args.begin() + first, bound.args.begin() + end, is_surely_number)) use = FieldUse::kNumber;
  for (std::size_t i = 0; i < bound.args.size(); ++i)
    for_each_use(bound.args[i], i >= first && i < end ? use : FieldUse::kNumber, visitor);
}

}  // namespace skimdex
