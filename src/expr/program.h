// A program holds many expressions that share their work. It is an Op::kScope whose result is an Op::kTuple with a
// reference for each expression, and equal expressions have equal references. An Evaluator computes each step once, and
// only when a result needs it.
#pragma once

#include <unordered_map>

#include "expr/definition_size.h"

namespace skimdex::expr {

class ProgramBuilder {
 public:
  /// Adds a compiled expression, and returns the reference to its value.
  Expr add(Expr compiled) { return as_step(interned(std::move(compiled), false)); }
  /// Each result is a reference, or an Op::kIfSimulated of two.
  Expr finish(std::vector<Expr> results) &&;

 private:
  struct Step {
    Expr node;
    std::size_t uses = 0;
    /// A result stays a step even if it is used once, and so does what a loop refers to.
    bool is_kept = false;
  };

  /// Returns `node` with its parts replaced by references. `is_padded` is true where a cut pads empty arrays.
  Expr interned(Expr node, bool is_padded);
  Expr stored(Expr node);
  Expr as_step(Expr node);
  void write_single_uses_in_place(Expr& node);

  NodeBudget budget_;
  std::vector<Step> steps_;
  std::unordered_map<std::string, std::size_t> numbers_;
  /// The references for the steps that the compiled expressions had, by their keys.
  std::unordered_map<std::string, Expr> renamed_;
};

inline bool is_program(const Expr& expr) { return expr.op == Op::kScope && expr.args.back().op == Op::kTuple; }
inline const std::vector<Expr>& results_of(const Expr& program) { return program.args.back().args; }

/// Returns what the step with this key computes.
const Expr& step_of(const Expr& program, const std::string& key);

/// Removes the steps that no result needs, so that their columns are not read.
void drop_unused_steps(Expr& program);

}  // namespace skimdex::expr
