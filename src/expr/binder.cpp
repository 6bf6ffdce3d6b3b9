#include "expr/binder.h"

#include "base/text.h"
#include "base/waiting.h"
#include "expr/bind/tree_binder.h"
#include "expr/definition_size.h"
#include "expr/functions.h"
#include "expr/parser.h"
#include "expr/typing.h"
#include "expr/unquoted_names.h"
#include "expr/varied_compiler.h"

namespace skimdex::expr {
namespace {

/// Binds `tree`, and returns what `finish(binder, value, graph)` makes of it.
template <typename Finish>
auto with_bound(Expr tree, std::string_view source, const Catalog& catalog, const Leaves& leaves,
                std::vector<Doubt>* doubts, const Finish& finish) {
  // A request may hold a thousand large expressions.
  run_wait_callbacks();
  const bool is_quoted_name = tree.op == Op::kQuotedName;
  require_bounded_definitions(tree, source, catalog, leaves);
  Graph graph;
  BindContext context(graph, catalog, leaves);
  TreeBinder binder(context, source, catalog.definitions().size(), catalog.dialect(), doubts);
  try {
    return finish(binder, binder.whole(std::move(tree)), context.graph);
  } catch (const Error& error) {
    if (is_quoted_name) throw;
    throw with_backtick_hint(error, source, catalog);
  }
}

Expr parse_for(std::string_view source, const Catalog& catalog) {
  try {
    return parse(source, catalog.dialect());
  } catch (const Error& error) {
    throw with_backtick_hint(error, source, catalog);
  }
}

bool has_no_value(const Bound& value) {
  if (value.collection) return has_no_value(value.collection->element);
  return value.object ||
         (value.tuple && (!value.tuple->is_list || std::ranges::any_of(value.tuple->items, has_no_value)));
}

/// Returns whether a parsed tree has no more than names, literals, comparisons and logic, on which all tools agree.
bool only_compares(const Expr& tree) {
  constexpr std::array kPlain{Op::kLiteral, Op::kName, Op::kQuotedName, Op::kCompare, Op::kNot, Op::kAnd, Op::kOr};
  return std::ranges::count(kPlain, tree.op) > 0 && std::ranges::all_of(tree.args, only_compares);
}

}  // namespace

std::optional<Expr> constant_named(const std::string& name) {
  if (name == "true" || name == "kTRUE" || name == "True") return make_flag(true);
  if (name == "false" || name == "kFALSE" || name == "False") return make_flag(false);
  if (name == "None") return Expr{.op = Op::kEmpty, .kind = Kind::kInteger};
  const std::optional<double> real = math_constant(name);
  return real ? std::optional(make_real(*real)) : std::nullopt;
}

Expr compile(Expr tree, std::string_view source, const Catalog& catalog, const Leaves& leaves) {
  const Place place = tree.place;
  return with_bound(std::move(tree), source, catalog, leaves, nullptr,
                    [&](TreeBinder& binder, Bound value, Graph& graph) {
                      Expr plain = binder.plain(std::move(value), place);
                      require_readable(plain, source);
                      return write_out(std::move(plain), graph);
                    });
}

Expr compile(std::string_view source, const Catalog& catalog, const Leaves& leaves) {
  return compile(parse_for(source, catalog), source, catalog, leaves);
}

bool names_objects(std::string_view source, const Catalog& catalog, const Leaves& leaves) {
  return with_bound(parse_for(source, catalog), source, catalog, leaves, nullptr,
                    [](TreeBinder&, const Bound& value, Graph&) { return has_no_value(value); });
}

std::vector<Doubt> doubts_about(std::string_view source, const Catalog& catalog) {
  std::vector<Doubt> doubts;
  if (catalog.dialect() != Dialect::kOwn) return doubts;
  if (const std::optional<UnquotedName> odd = find_unquoted_name(source, catalog)) {
    doubts.push_back({.place = odd->place,
                      .text = fmt::format("this is computed from its parts; for the branch, write `{}`", odd->name),
                      .is_about_root = false});
  }
  if (source.find_first_of("/%^*([") == std::string_view::npos) return doubts;
  Expr tree = parse(source);
  if (only_compares(tree)) return doubts;
  // No tool of ROOT takes a comprehension, so one that has it was not pasted from there.
  bool is_pythons = false;
  for_each_node(tree, [&](const Expr& node) { is_pythons |= node.op == Op::kComprehension || node.op == Op::kLambda; });
  with_bound(std::move(tree), source, catalog, {}, &doubts, [](TreeBinder&, const Bound&, Graph&) { return true; });
  if (is_pythons) std::erase_if(doubts, [](const Doubt& doubt) { return doubt.is_about_root; });
  return doubts;
}

Expr compile_cut(std::string_view source, const Catalog& catalog) {
  if (trimmed(source).empty()) return make_flag(true);
  if (!catalog.cut_variations().empty()) return compile_varied_cut(source, catalog);
  Expr tree = parse_for(source, catalog);
  const Place place = tree.place;
  return with_bound(std::move(tree), source, catalog, {}, nullptr, [&](TreeBinder& binder, Bound value, Graph& graph) {
    Expr cut = binder.plain(binder.as_test(std::move(value), place), place);
    require_number(cut, source);
    return write_out(std::move(cut), graph);
  });
}

Expr compile_name(const std::string& name, const Catalog& catalog) {
  const Place place{0, static_cast<std::uint32_t>(name.size())};
  return compile(Expr{.op = Op::kQuotedName, .place = place, .text = name}, name, catalog);
}

}  // namespace skimdex::expr
