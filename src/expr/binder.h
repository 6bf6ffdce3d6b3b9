#pragma once

#include <map>
#include <optional>

#include "expr/catalog.h"
#include "expr/expr.h"

namespace skimdex {

/// Names that are bound already. An Op::kAbsent or kEmpty among them fits wherever a value of some kind would.
using Leaves = std::map<std::string, Expr, std::less<>>;

/// Parses `source`, resolves its names to full column names, expands definitions and checks types.
/// Throws ErrorCode::kBadRequest with a caret.
Expr compile(std::string_view source, const Catalog& catalog, const Leaves& leaves = {});

/// The same for a `tree` that parse() has made of `source`.
Expr compile(Expr tree, std::string_view source, const Catalog& catalog, const Leaves& leaves = {});

/// The same for an expression that must be true or false. Blank text is true.
Expr compile_cut(std::string_view source, const Catalog& catalog);

/// Such as `true` or `M_PI`.
std::optional<Expr> constant_named(const std::string& name);

/// The column or definition that `name` means, whatever characters it holds.
Expr compile_name(const std::string& name, const Catalog& catalog);

}  // namespace skimdex
