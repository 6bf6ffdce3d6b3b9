#pragma once

#include <map>
#include <optional>

#include "expr/catalog.h"
#include "expr/expr.h"

namespace skimdex::expr {

/// Maps names to nodes that the caller has bound already. An Op::kAbsent or kEmpty is accepted as any kind.
using Leaves = std::map<std::string, Expr, std::less<>>;

/// Parses `source`, resolves its names to full column names, expands definitions and checks types.
/// Throws ErrorCode::kBadRequest with a caret.
Expr compile(std::string_view source, const Catalog& catalog, const Leaves& leaves = {});

/// Compiles a `tree` that parse() has already made of `source`.
Expr compile(Expr tree, std::string_view source, const Catalog& catalog, const Leaves& leaves = {});

/// Compiles a cut, which must be a flag or a number. Blank text compiles to true.
Expr compile_cut(std::string_view source, const Catalog& catalog);

/// Returns the literal for a built-in constant, such as `true` or `M_PI`.
std::optional<Expr> constant_named(const std::string& name);

/// Compiles a reference to the column or definition `name`, which may contain any characters.
Expr compile_name(const std::string& name, const Catalog& catalog);

}  // namespace skimdex::expr
