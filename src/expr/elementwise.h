// Element-by-element operations. Their operands must have one shape, which align() gives them.
#pragma once

#include "expr/functions.h"
#include "expr/value.h"

namespace skimdex::expr {

/// Applies one link of an Op::kChain, such as kAdd.
Value arithmetic(Op link, Value a, Value b);
/// Applies one link of an Op::kCompare, such as kLess.
Value compare(Op link, Value a, Value b);
/// Applies a link of either kind to `value` and a literal, in place. Returns false unless it has a fast way for them.
bool apply_constant(Op link, Value& value, const Expr& constant, bool is_constant_first);
/// Applies Op::kAnd or Op::kOr, in three-valued logic.
Value logic(Op op, Value a, Value b);
/// Applies kNegate, kNot, kComplement, kAbs or kToInteger.
Value unary(Op op, Value value);
/// Applies `function`, which find_math() has returned for this number of arguments. There must be at least one.
Value call(const MathFunction& function, std::vector<Value> args);
/// Computes an Op::kChain or an Op::kMath into a new value. Returns nothing unless a kernel does all of it.
std::optional<Value> apply_to_kept_reals(const Expr& expr, std::span<const Value* const> operands);
/// Returns a flag for each element that says whether it equals one of the sorted `literals`.
Value is_in_list(Value value, std::span<const Expr> literals);
Value choose(Value condition, Value when_true, Value when_false);
/// Applies Op::kWhen.
Value only_when(Value value, Value condition);
/// Applies Op::kFind.
Value contains_text(Value text, const Value& part);
/// Returns `value` with its missing elements replaced by those of `alternative`.
Value fill_missing(Value value, Value alternative);

}  // namespace skimdex::expr
