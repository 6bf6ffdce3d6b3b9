#pragma once

#include "expr/expr.h"

namespace skimdex::expr {

/// Says that some arrays have at least this many elements together.
struct NeededLength {
  /// The names of their columns, sorted.
  std::vector<std::string> arrays;
  Wide least = 0;

  /// Returns it as a bound cut.
  [[nodiscard]] Expr as_cut() const;
};

/// Returns lengths that every event has which passes `cut`, as a pair of muons needs two muons. The index can test
/// those before the loop runs.
std::vector<NeededLength> needed_lengths(const Expr& cut);

}  // namespace skimdex::expr
