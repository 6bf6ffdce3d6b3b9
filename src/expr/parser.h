#pragma once

#include <functional>

#include "expr/dialect.h"
#include "expr/expr.h"

namespace skimdex::expr {

inline constexpr std::size_t kMaxExpressionBytes = 1 << 20;
inline constexpr int kMaxNesting = 256;

/// Returns the tree of `source`, with names and calls unresolved. Throws ErrorCode::kBadRequest with a caret.
Expr parse(std::string_view source, Dialect dialect = Dialect::kOwn);

/// Calls `visitor` on each name in a parsed tree that is not a variable of a loop or a lambda.
void for_each_free_name(Expr& parsed, const std::function<void(Expr& name)>& visitor);

/// Splits `z:y:x`, as TTree::Draw spells the axes of a histogram, and returns x first.
std::vector<std::string> split_axes(std::string_view source);

}  // namespace skimdex::expr
