// Expressions compute with doubles. A table shows a float with its own digits, and so must know where one came from.
#pragma once

#include <functional>

#include "expr/expr.h"

namespace skimdex {

/// Whether a float holds each value of a bound expression exactly, as for `abs(pt[0])`. `is_float` says so of a column.
bool gives_floats(const Expr& expr, const std::function<bool(const std::string&)>& is_float);

}  // namespace skimdex
