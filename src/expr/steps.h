#pragma once

#include "expr/expr.h"

namespace skimdex::expr {

/// Finds what the references in a bound expression stand for. The expression must outlive it.
class StepFinder {
 public:
  explicit StepFinder(const Expr& whole) { note_steps(whole); }

  /// Returns `node`, or if that only passes on a value, the node that computes it.
  [[nodiscard]] const Expr& resolved(const Expr& node) const;

 private:
  void note_steps(const Expr& node);

  std::map<std::string_view, const Expr*> of_events_;
  std::map<const Expr*, const Expr*> of_loops_;
  /// While noting, the body of each open loop.
  std::vector<const Expr*> bodies_;
};

}  // namespace skimdex::expr
