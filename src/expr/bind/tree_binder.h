// Resolves the names of a parsed tree, and types it. The methods are spread over the files of this folder by topic.
#pragma once

#include "expr/bind/collections.h"
#include "expr/bind/stored_objects.h"

namespace skimdex::expr {

/// What the binders of one expression and its definitions share.
struct BindContext {
  BindContext(Graph& nodes, const Catalog& names, const Leaves& given)
      : catalog(names), leaves(given), graph(nodes), stored(nodes, names, given) {}

  const Catalog& catalog;
  const Leaves& leaves;
  Graph& graph;
  StoredObjects stored;
  /// What a variation puts in place of definitions and labels. `stored` has the same for columns.
  std::map<std::string, Bound> replacements;
  /// The bound definitions, by their index in the catalog, and the bound aliases of the tree.
  std::map<std::size_t, Bound> definitions;
  std::map<std::string, Bound> aliases;
  /// The aliases that are being bound, outermost first.
  std::vector<std::string> open_aliases;
  /// Maps a name as typed to the full column names that it matches.
  std::map<std::string, std::vector<std::string>> matches;
};

/// Returns whether `Iteration$` counts anew inside the arguments of this function.
inline bool has_own_iteration(std::string_view function) {
  return (function.ends_with('$') && function != "Alt$") || function == "passes";
}

class TreeBinder {
 public:
  /// Only the first `visible_definitions` may be used, so no definition can refer to itself. `doubts` may be null.
  TreeBinder(BindContext& context, std::string_view source, std::size_t visible_definitions, Dialect dialect,
             std::vector<Doubt>* doubts = nullptr);
  TreeBinder(const TreeBinder&) = delete;
  TreeBinder& operator=(const TreeBinder&) = delete;
  ~TreeBinder();

  /// Makes `name` stand for `value`, as a loop's variable would.
  void add_local(std::string name, Bound value) { locals_.emplace_back(std::move(name), std::move(value)); }
  /// Binds a whole expression.
  Bound whole(Expr tree);
  /// Returns the number, text or array that `value` is or holds, with `place` for its errors.
  Expr plain(Bound value, Place place);
  /// Returns `value` as a condition takes it. As in Python, a list or a collection is true unless it is empty.
  Bound as_test(Bound value, Place place);

 private:
  // tree_binder.cpp: operations.
  Bound bind(Expr node);
  Bound bind_inner(Expr node);
  /// Binds the argument of one of TTree::Draw's reductions, in which `Iteration$` counts the elements.
  Bound with_iteration(Expr node);
  /// Applies an operator, or a function of numbers and arrays.
  Bound operate(Expr node, std::vector<Bound> args);
  Bound operate_on_plain(Expr node, std::vector<Bound> args);
  /// Applies `node` to arrays of different depths, row by row.
  Bound row_by_row(const Expr& node, const std::vector<Bound>& args);
  Bound add_vectors(const Expr& chain, std::vector<Bound> args);
  /// Returns whether two objects are the same one, or two values or tuples are equal.
  Expr same(const Bound& a, const Bound& b);
  Expr contains(const Bound& sequence, const Bound& wanted);
  Bound identity_test(std::vector<Bound> args);
  Bound list(Expr node);
  Bound comprehension(Expr node);
  void assign(const Expr& target, Bound value);
  /// Binds what must be one value for each event or element, and shares it.
  Expr scalar(Expr node, std::string_view what);
  Expr scalar(Bound value, Place place, std::string_view what);
  [[nodiscard]] bool may_be_flag(const Expr& expr) const;

  // names.cpp
  Bound name(const Expr& node);
  /// Returns whether a definition has the name of a branch of objects, and so stands for it in `name.member` too.
  [[nodiscard]] bool replaces_branch(const std::string& name) const;
  /// Returns what a name without members stands for. A name that is not `is_bare` stood in backticks.
  std::optional<Bound> find(const std::string& name, bool is_bare);
  /// Gives stored momenta that have no mass or energy the value of the definition `NAME_mass`, if there is one.
  Bound with_defined_mass(const std::string& name, Bound objects);
  std::optional<Bound> find_built_in(const std::string& name);
  [[nodiscard]] const Bound* local(std::string_view name) const;
  const std::vector<std::string>& matches(const std::string& typed_name);
  Bound definition(std::size_t index);
  Bound alias(const std::string& name);
  /// `path` may hold dots. Of a collection or a tuple, it gives the member of each element.
  Bound member(const Bound& value, const std::string& path);
  [[noreturn]] void refuse_name(const std::string& name);

  // subscripts.cpp
  Bound subscripts(Expr node);
  /// Binds `x[i][2]` or `x[][2]` of an array with rows of one length. Returns nothing for any other subscripts.
  std::optional<Expr> fixed_subscripts(const Bound& array, std::span<const std::optional<Bound>> positions,
                                       Place place);
  /// A position that is left out stands for all.
  Bound subscript(Bound value, std::span<const std::optional<Bound>> positions, Place place);
  /// Returns the objects of `targets` that an element link, or each of a collection of them, leads to.
  Bound follow_links(const Bound& targets, const Bound& links, Place place);
  Bound slice(Expr node);

  // builtins.cpp
  Bound call(Expr node);
  std::optional<Bound> python_call(const std::string& function, Expr& node);
  std::optional<Bound> method_of_objects(const std::string& method, const std::vector<Bound>& args, Place place);
  /// Binds `table(x, y)` and `table.error(x, y)`. Returns nothing for any other call.
  std::optional<Bound> table_call(Expr& node);
  Bound expand(std::string_view text, std::vector<Bound> args, Place place);
  [[noreturn]] void refuse_call(const std::string& function, const Expr& node);

  // dialects.cpp
  /// Types `node`, whose arguments are typed, with the meanings of the dialect.
  Expr typed_in_dialect(Expr node);
  Expr as_in_draw(Expr node);
  Expr as_in_cpp(Expr node);
  void note_doubts(const Expr& node);

  BindContext& context_;
  Graph& graph_;
  std::string_view source_;
  std::span<const Definition> definitions_;
  Dialect dialect_;
  std::vector<Doubt>* doubts_;
  /// What the graph's errors pointed to before this binder.
  std::string_view outer_source_;
  Place outer_place_;
  /// The variables of the open loops and lambdas, innermost last.
  std::vector<std::pair<std::string, Bound>> locals_;
  /// The && at the top of the expression, if it has one.
  Place top_conjunction_;
};

}  // namespace skimdex::expr
