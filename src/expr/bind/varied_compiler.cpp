#include "expr/varied_compiler.h"

#include "base/waiting.h"
#include "expr/bind/tree_binder.h"
#include "expr/definition_size.h"
#include "expr/parser.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

/// Adds the terms of a cut that have one value an event, by their meanings.
void add_scalar_terms(const Expr& cut, std::map<std::string, Expr>& terms) {
  if (cut.op == Op::kAnd || cut.op == Op::kPasses) {
    for (const Expr& term : cut.args) add_scalar_terms(term, terms);
  } else if (!cut.is_array) {
    terms.emplace(meaning_of(cut), cut);
  }
}

}  // namespace

/// Both contexts have one graph, so a plain value can stand in a varied expression.
struct VariedCompiler::State {
  explicit State(const Catalog& names) : catalog(names) {}

  /// Binds `source` in `context`, and returns `finish(binder, value, place)`.
  template <typename Finish>
  auto with_bound(BindContext& context, std::string_view source, const Bound* weight, const Finish& finish) {
    run_wait_callbacks();
    graph.forget_steps();
    Expr tree = parse(source, catalog.dialect());
    require_bounded_definitions(tree, source, catalog, no_leaves);
    const Place place = tree.place;
    TreeBinder binder(context, source, catalog.definitions().size(), catalog.dialect());
    if (weight != nullptr) binder.add_local("weight", *weight);
    return finish(binder, binder.whole(std::move(tree)), place);
  }

  Bound shared_plain_value(std::string_view source) {
    return with_bound(plain, source, nullptr,
                      [&](TreeBinder&, Bound value, Place) { return shared(graph, std::move(value)); });
  }

  Expr numbers(BindContext& context, std::string_view source, const Bound* weight, bool is_cut) {
    return with_bound(context, source, weight, [&](TreeBinder& binder, Bound value, Place place) {
      Expr tree = binder.plain(is_cut ? binder.as_test(std::move(value), place) : std::move(value), place);
      require_number(tree, source);
      if (is_cut)
        tree =
            typed_call({.op = Op::kCall, .place = place, .text = "passes", .args = list_of(std::move(tree))}, source);
      return write_out(std::move(tree), graph);
    });
  }

  /// Returns the leaf of the column that `name` spells, such as `Jet_pt` for `Jet.pt`.
  Expr column_named(const std::string& name) {
    return with_bound(plain, name, nullptr, [&](TreeBinder& binder, Bound value, Place place) {
      const Bound& element = value.collection ? value.collection->element : value;
      Expr column = element.object ? Expr() : graph.content(binder.plain(std::move(value), place));
      const bool is_joined = column.op == Op::kWhen && column.args[1].op == Op::kColumn;
      if (column.op == Op::kSameLength || is_joined) column = Expr(column.args[0]);
      if (column.op != Op::kColumn || column.kind == Kind::kObject)
        fail_at(name, place, "a variation replaces a column, a definition, a label or `weight`, and this is none");
      return column;
    });
  }

  const Catalog& catalog;
  Leaves no_leaves;
  Graph graph;
  BindContext plain{graph, catalog, no_leaves};
  BindContext varied{graph, catalog, no_leaves};
  std::set<std::string> replaced_columns;
};

VariedCompiler::VariedCompiler(const Catalog& catalog) : state_(std::make_unique<State>(catalog)) {}

VariedCompiler::~VariedCompiler() = default;

void VariedCompiler::replace(const std::string& name, std::string_view expression) {
  const Catalog& catalog = state_->catalog;
  if (std::ranges::count(catalog.definitions(), name, &Definition::name) > 0 || catalog.label(name) != nullptr) {
    state_->varied.replacements[name] = state_->shared_plain_value(expression);
    return;
  }
  const Expr column = state_->column_named(catalog.knows(name) ? '`' + name + '`' : name);
  if (!state_->replaced_columns.insert(column.text).second)
    fail(ErrorCode::kBadRequest, "{} is replaced twice", column.text);
  Graph& graph = state_->graph;
  state_->with_bound(state_->plain, expression, nullptr, [&](TreeBinder& binder, Bound bound, Place place) {
    Expr value = graph.share(binder.plain(std::move(bound), place));
    (column.kind == Kind::kText ? require_readable : require_number)(value, expression);
    if (value.is_array && !column.is_array) fail_at(expression, place, "{} has one value, and this is an array", name);
    if (column.is_array && !value.is_array)
      value =
          graph.make(Op::kWhen, {value, graph.formula("a >= 0", {graph.make(Op::kRange, {graph.size_of(column)})})});
    state_->varied.stored.replace(column.text, std::move(value));
  });
}

Expr VariedCompiler::compile(std::string_view source) {
  return state_->numbers(state_->varied, source, nullptr, false);
}

Expr VariedCompiler::compile_passes(std::string_view cut) {
  return state_->numbers(state_->varied, cut, nullptr, true);
}

Expr VariedCompiler::compile_weight(std::string_view source, std::string_view weight) {
  const Bound plain_weight = state_->shared_plain_value(weight);
  return state_->numbers(state_->plain, source, &plain_weight, false);
}

Expr compile_varied_cut(std::string_view cut, const Catalog& catalog) {
  std::vector<Expr> choices = list_of(VariedCompiler(catalog).compile_passes(cut));
  std::set<std::string> known{meaning_of(choices[0])};
  // The terms that no variation changes stand beside the choices too, so that the index narrows by them.
  std::map<std::string, Expr> common;
  add_scalar_terms(choices[0], common);
  NodeBudget budget;
  for (const Variation& variation : catalog.cut_variations()) {
    VariedCompiler compiler(catalog);
    for (const Definition& replacement : variation) compiler.replace(replacement.name, replacement.expression);
    Expr varied = compiler.compile_passes(cut);
    if (!known.insert(meaning_of(varied)).second) continue;
    budget.spend(varied);
    std::map<std::string, Expr> terms;
    add_scalar_terms(varied, terms);
    std::erase_if(common, [&](const auto& term) { return !terms.contains(term.first); });
    if (catalog.varies_only_simulation())
      varied = make_node(Op::kIfSimulated, Kind::kBool, list_of(std::move(varied), make_flag(false)));
    choices.push_back(std::move(varied));
  }
  if (choices.size() == 1) return std::move(choices[0]);
  std::vector<Expr> terms;
  terms.reserve(common.size() + 1);
  for (auto& [meaning, term] : common) terms.push_back(std::move(term));
  terms.push_back(make_node(Op::kOr, Kind::kBool, std::move(choices)));
  return terms.size() == 1 ? std::move(terms[0]) : make_node(Op::kAnd, Kind::kBool, std::move(terms));
}

}  // namespace skimdex::expr
