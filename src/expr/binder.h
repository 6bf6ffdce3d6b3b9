#pragma once

#include <map>
#include <optional>

#include "expr/catalog.h"
#include "expr/expr.h"

namespace skimdex::expr {

/// Maps names to nodes that the caller has bound already. An Op::kAbsent or kEmpty is accepted as any kind.
using Leaves = std::map<std::string, Expr, std::less<>>;

/// Returns the key of the leaf that stands for a column wherever objects read it.
inline std::string leaf_key_of_column(const std::string& name) { return "@" + name; }

/// Parses `source`, resolves its names to full column names, expands definitions and checks types.
/// Throws ErrorCode::kBadRequest with a caret.
Expr compile(std::string_view source, const Catalog& catalog, const Leaves& leaves = {});

/// Compiles a `tree` that parse() has already made of `source`.
Expr compile(Expr tree, std::string_view source, const Catalog& catalog, const Leaves& leaves = {});

/// Compiles a cut, which must be a flag or a number. Blank text compiles to true.
Expr compile_cut(std::string_view source, const Catalog& catalog);

/// Returns whether `source` stands for an object, a tuple or a collection of objects, and so has no value of its own.
bool names_objects(std::string_view source, const Catalog& catalog, const Leaves& leaves = {});

/// Returns whether any function or method has this name, as typed.
bool is_function(std::string_view name);

/// A place where another tool, or Python, could give an expression another meaning.
struct Doubt {
  Place place;
  std::string text;
  /// If not empty, the doubt stands only if this column has a value outside of these bounds. Two bounds of 0 say that
  /// it stands if the column can be 0.
  std::string column;
  double least = 0;
  double greatest = 0;
  /// Whether a dialect would settle it.
  bool is_about_root = true;
};

/// Returns the doubts about `source`, which must compile. There are none if the catalog has a dialect.
std::vector<Doubt> doubts_about(std::string_view source, const Catalog& catalog);

/// Returns the literal for a built-in constant, such as `true` or `M_PI`.
std::optional<Expr> constant_named(const std::string& name);

/// Compiles a reference to the column or definition `name`, which may contain any characters.
Expr compile_name(const std::string& name, const Catalog& catalog);

}  // namespace skimdex::expr
