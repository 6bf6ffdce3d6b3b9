// Tables of scale factors, which expressions call as functions.
#pragma once

#include "expr/value.h"

namespace skimdex::expr {

struct LookupTable {
  static constexpr std::size_t kMaxAxes = 3;
  static constexpr std::size_t kMaxBins = 100'000;

  std::string name;
  /// The edges of each axis.
  std::vector<std::vector<double>> edges;
  /// One for each bin, with the last axis running fastest. `errors` may be empty.
  std::vector<double> values;
  std::vector<double> errors;
  SKIMDEX_FIELDS(name, edges, values, errors)

  bool operator==(const LookupTable&) const = default;

  /// Throws if the name is taken, or the edges and the values do not fit together.
  void check() const;
  /// Returns the `text` of an Op::kLookup that gives the values, or the errors. An expression so carries its tables
  /// to the workers, and its digest covers them.
  [[nodiscard]] std::string packed(bool gives_errors) const;
};

/// Evaluates an Op::kLookup on coordinates of one shape. A coordinate outside of its axis takes the nearest bin.
Value look_up(const Expr& node, std::vector<Value> coordinates);

}  // namespace skimdex::expr
