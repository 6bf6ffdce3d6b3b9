// Expressions compute in doubles and wide integers. Outputs must know which results still fit the type of a column, and
// which can be missing.
#pragma once

#include <functional>

#include "expr/expr.h"

namespace skimdex::expr {

/// Returns whether every value of `expr` is exactly a float, as for `abs(pt[0])`. `is_float` answers for a column.
bool gives_floats(const Expr& expr, const std::function<bool(const std::string&)>& is_float);

/// Returns the type to write `expr` with: that of its columns if it only chooses among their values, and else the
/// widest of its kind.
Type own_type(const Expr& expr, const std::function<Type(const std::string& column)>& type_of);

/// Returns false only if no value or element of `expr` is ever missing. `may_lack` answers for a column or a label.
bool can_be_missing(const Expr& expr, const std::function<bool(const Expr& leaf)>& may_lack);

/// In `integer`, this marks a kIndex or kTake whose positions are known to be in range.
inline constexpr Wide kIsInRange = 1;

}  // namespace skimdex::expr
