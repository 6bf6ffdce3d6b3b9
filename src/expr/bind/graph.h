#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "expr/expr.h"

namespace skimdex::expr {

/// What to put in place of loop variables: other variables with the same range, or positions.
struct Substitution {
  std::map<Variable, std::variant<Variable, Expr>> replacements;
  /// Whether each position lies in its variable's range, unless it is missing.
  bool is_in_range = true;
  /// The results so far, by the number of their node.
  std::unordered_map<std::size_t, Expr> results;
};

/// The typed nodes that one expression and its definitions are bound to. Objects, tuples and collections exist only
/// while binding, and their parts end up here as numbers and arrays. Equal nodes are stored once, and an Op::kNode
/// stands for each, so that using a value twice costs nothing.
///
/// As nodes are added, work on the elements of arrays becomes work on the whole arrays. So a particle is converted once
/// however many combinations it is in, and a plain loop becomes an array operation that the index knows.
class Graph {
 public:
  /// What errors point to.
  std::string_view source;
  Place place;

  template <typename... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail_at(source, place, format, std::forward<Args>(args)...);
  }
  /// Counts a unit of the binder's work, and throws if the expression needs too many. A long text counts as more.
  void note_step(std::size_t bytes_of_text = 0);
  /// Starts that count anew, for another expression.
  void forget_steps() { steps_ = 0; }

  /// Stores a typed tree, and returns the kNode for it. A leaf stands for itself.
  Expr share(Expr tree);
  /// Returns the node that `shared` stands for. Its arguments are shared too, unless it is a kDefined.
  [[nodiscard]] const Expr& content(const Expr& shared) const;

  /// These type a new node, and share it.
  Expr make(Op op, std::vector<Expr> args);
  Expr link(Op link, Expr a, Expr b);
  /// Binds `text`, which is in the language of cuts, and takes the value of each name from `value_of`.
  Expr formula(std::string_view text, const std::function<Expr(const std::string& name)>& value_of);
  /// The same, for the names `a`, `b`, `c` and so on.
  Expr formula(std::string_view text, const std::vector<Expr>& values);

  /// Returns the first variable of a loop that has none yet.
  Variable new_variable() { return {++loops_}; }
  /// `array` must have as many elements as the loop of `variable` counts.
  Expr element(Expr array, Variable variable);
  /// Returns the value of a variable that runs up to `count`.
  Expr position(Variable variable, const Expr& count) { return element(make(Op::kRange, {count}), variable); }
  Expr size_of(const Expr& array);
  /// Returns the reduction of `body` over the loop whose last variable is `last`.
  Expr loop(Op reduction, Variable last, const Expr& count, const Expr& body);
  /// Returns something that equals `value` unless `condition` is false, and that then runs no loop if that is easy.
  Expr needed_only_if(const Expr& value, const Expr& condition);
  Expr substitute(const Expr& shared, Substitution& substitution);

  /// Returns the loops whose variables `shared` depends on, in ascending order.
  [[nodiscard]] const std::vector<std::uint32_t>& loops_of(const Expr& shared) const { return node_of(shared).loops; }
  [[nodiscard]] bool depends_on(const Expr& shared, Variable variable) const;
  /// Returns false if a value or its elements can be missing only where a file lacks a branch.
  [[nodiscard]] bool may_be_missing(const Expr& shared) const;
  /// Returns whether `shared` is a scalar made only of literals and labels.
  [[nodiscard]] bool is_constant(const Expr& shared) const;

 private:
  struct Node {
    Expr expr;
    std::vector<std::uint32_t> loops;
    std::size_t height = 0;
    bool may_be_missing = false;
    bool is_constant = false;
  };

  [[nodiscard]] const Node& node_of(const Expr& shared) const;
  /// Both take a node whose arguments are shared. Only add() rewrites it.
  Expr add(Expr node);
  Expr store(Expr node);
  /// Turns `f(a[i], b[i])` into `f(a, b)[i]`, and `a[b[i]]` into `Take(a, b)[i]`.
  std::optional<Expr> on_whole_arrays(const Expr& node);
  /// Returns the values of `body` in a loop of one variable as an array, if no loop is needed for that.
  std::optional<Expr> without_loop(const Expr& body, Variable variable, const Expr& count);

  std::deque<Node> nodes_;
  std::unordered_map<std::string, std::size_t> numbers_;
  std::uint32_t loops_ = 0;
  std::size_t steps_ = 0;
};

/// Returns whether two shared expressions are equal.
inline bool is_same_node(const Expr& a, const Expr& b) {
  return a.integer == b.integer && meaning_of(a) == meaning_of(b);
}

/// Returns `tree` as an expression that stands alone: each kNode is written out, and what is used twice, or inside a
/// loop that it does not depend on, becomes a step. A tree without a kNode stays as it is.
Expr write_out(Expr tree, Graph& graph);

}  // namespace skimdex::expr
