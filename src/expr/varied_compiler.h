#pragma once

#include <memory>

#include "expr/catalog.h"

namespace skimdex::expr {

/// Compiles many expressions under one variation, and binds each definition only once. The catalog must outlive it.
/// Every method throws ErrorCode::kBadRequest with a caret if its text is wrong.
class VariedCompiler {
 public:
  explicit VariedCompiler(const Catalog& catalog);
  VariedCompiler(const VariedCompiler&) = delete;
  VariedCompiler& operator=(const VariedCompiler&) = delete;
  ~VariedCompiler();

  /// Puts `expression`, whose names have their plain values, in place of a column, a definition or a label. Call it
  /// before compile().
  void replace(const std::string& name, std::string_view expression);

  /// Compiles an expression that gives numbers.
  Expr compile(std::string_view source);
  /// Compiles the flag that says whether an event passes `cut`.
  Expr compile_passes(std::string_view cut);
  /// Compiles `source` with plain values, where the name `weight` stands for the expression `weight`.
  Expr compile_weight(std::string_view source, std::string_view weight);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Compiles the cut that passes what `cut` passes as it is, or under one of the catalog's Catalog::cut_variations().
Expr compile_varied_cut(std::string_view cut, const Catalog& catalog);

}  // namespace skimdex::expr
