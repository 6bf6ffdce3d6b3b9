// Expressions compute in doubles. Tables print floats with fewer digits, so they must know which results are floats.
#pragma once

#include <functional>

#include "expr/expr.h"

namespace skimdex::expr {

/// Returns whether every value of `expr` is exactly a float, as for `abs(pt[0])`. `is_float` answers for a column.
bool gives_floats(const Expr& expr, const std::function<bool(const std::string&)>& is_float);

}  // namespace skimdex::expr
