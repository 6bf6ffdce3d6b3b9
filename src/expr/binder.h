#pragma once

#include "expr/catalog.h"
#include "expr/expr.h"

namespace skimdex {

/// Parses `source`, resolves its names to full column names, expands definitions and checks types.
/// Throws ErrorCode::kBadRequest with a caret.
Expr compile(std::string_view source, const Catalog& catalog);

/// The same for an expression that must be true or false. Blank text is true.
Expr compile_cut(std::string_view source, const Catalog& catalog);

/// The column or definition that `name` means, whatever characters it holds.
Expr compile_name(const std::string& name, const Catalog& catalog);

}  // namespace skimdex
