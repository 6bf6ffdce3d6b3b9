// Operations on values that have been given one shape.
#pragma once

#include "expr/functions.h"
#include "expr/value.h"

namespace skimdex {

/// For the links of Op::kChain.
Value arithmetic(Op link, Value a, Value b);
/// For the links of Op::kCompare.
Value compare(Op link, Value a, Value b);
/// For Op::kAnd and Op::kOr, in three-valued logic.
Value logic(Op op, Value a, Value b);
/// For kNegate, kNot, kComplement, kAbs and kToInteger.
Value unary(Op op, Value value);
Value call(const MathFunction& function, std::vector<Value> args);
/// Whether each element is one of the sorted literals.
Value among(Value value, std::span<const Expr> literals);
Value choose(Value condition, Value when_true, Value when_false);
/// `value`, with `alternative` where it is missing.
Value fill_missing(Value value, Value alternative);

}  // namespace skimdex
