#pragma once

#include "expr/expr.h"

namespace skimdex::expr {

inline constexpr std::size_t kMaxExpressionBytes = 1 << 20;
inline constexpr int kMaxNesting = 256;

/// Returns the tree of `source`, with names and calls unresolved. Throws ErrorCode::kBadRequest with a caret.
Expr parse(std::string_view source);

}  // namespace skimdex::expr
