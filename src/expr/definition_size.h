#pragma once

#include "expr/binder.h"

namespace skimdex::expr {

/// Throws ErrorCode::kBadRequest if the parsed `tree` would be too large or too deep with its definitions expanded.
/// Nothing is expanded here, so the check costs only one parse of each definition.
void require_bounded_definitions(const Expr& tree, std::string_view source, const Catalog& catalog,
                                 const Leaves& leaves);

/// Returns how many nodes take as much memory as one that holds a text, or a table, of this size.
constexpr std::size_t nodes_for_bytes(std::size_t bytes) { return 1 + bytes / sizeof(Expr); }

/// Bounds the size of all expressions of a request together, since each may name the same large definition.
class NodeBudget {
 public:
  /// Throws ErrorCode::kBadRequest once the budget is spent.
  void spend(const Expr& compiled);

 private:
  std::size_t nodes_ = 0;
};

}  // namespace skimdex::expr
