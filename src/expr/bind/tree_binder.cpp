#include "expr/bind/tree_binder.h"

#include "base/text.h"
#include "expr/bind/four_vectors.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

constexpr const char* kIteration = "Iteration$";
constexpr const char* kIterations = "Length$";

/// Returns whether a parsed tree names the count of TTree::Draw's loop, outside of its own reductions.
bool counts_iterations(const Expr& parsed) {
  if (parsed.op == Op::kName) return parsed.text == kIteration || parsed.text == kIterations;
  const bool has_own_loop = parsed.op == Op::kCall && has_own_iteration(parsed.text);
  return !has_own_loop && std::ranges::any_of(parsed.args, counts_iterations);
}

bool is_true_object(const Bound& value) { return value.object && !value.plain; }

bool is_written_list(const Bound& value) {
  return (value.collection && value.collection->is_list) || (value.tuple && value.tuple->is_list);
}

/// Returns whether `value` is no array of NumPy's or ROOT's kind, on which operators work element by element.
bool is_python_list(const Bound& value) {
  return is_written_list(value) || (value.collection && value.collection->element.object);
}

/// Returns whether the operands hold rows that must be paired first, as in TTree::Draw, and so cannot be used flat.
bool pairs_rows(const std::vector<Bound>& args) {
  const auto is_array = [](const Bound& arg) { return depth_of(arg) > 0; };
  const auto deep = std::ranges::find_if(args, [](const Bound& arg) { return depth_of(arg) > 1; });
  if (deep == args.end()) return false;
  const auto has_same_rows = [&](const Bound& arg) {
    return !is_array(arg) || (arg.is_plain() && std::ranges::equal(arg.rows, deep->rows, is_same_node));
  };
  return !std::ranges::all_of(args, has_same_rows);
}

}  // namespace

TreeBinder::TreeBinder(BindContext& context, std::string_view source, std::size_t visible_definitions, Dialect dialect,
                       std::vector<Doubt>* doubts)
    : context_(context),
      graph_(context.graph),
      source_(source),
      definitions_(context.catalog.definitions().first(visible_definitions)),
      dialect_(dialect),
      doubts_(doubts),
      outer_source_(std::exchange(graph_.source, source)),
      outer_place_(graph_.place) {}

TreeBinder::~TreeBinder() {
  graph_.source = outer_source_;
  graph_.place = outer_place_;
}

Bound TreeBinder::whole(Expr tree) {
  if (tree.op == Op::kAnd) top_conjunction_ = tree.place;
  return with_iteration(std::move(tree));
}

Expr TreeBinder::plain(Bound value, Place place) {
  graph_.place = place;
  Expr expr = as_plain(graph_, std::move(value));
  if (expr.op == Op::kNode || expr.args.empty()) expr.place = place;
  return expr;
}

Bound TreeBinder::as_test(Bound value, Place place) {
  if (!is_python_list(value)) return value;
  const Bound element = as_collection(graph_, value).element;
  if (element.is_scalar() && element.plain->kind == Kind::kBool)
    fail_at(source_, place, "a list is true whatever it holds, unless it is empty; write any(…), all(…) or len(…) > 0");
  Bound test = expand("len(a) > 0", {std::move(value)}, place);
  test.plain->place = place;
  return test;
}

Bound TreeBinder::bind(Expr node) {
  if (node.op == Op::kLiteral) return {std::move(node)};
  const Place place = node.place;
  graph_.place = place;
  Bound value = bind_inner(std::move(node));
  graph_.place = place;
  if (value.plain && value.plain->op == Op::kNode) value.plain->place = place;
  return value;
}

Bound TreeBinder::bind_inner(Expr node) {
  switch (node.op) {
    case Op::kName:
    case Op::kQuotedName: return name(node);
    case Op::kIndex: return subscripts(std::move(node));
    case Op::kSlice: return slice(std::move(node));
    case Op::kCall: return call(std::move(node));
    case Op::kTuple:
    case Op::kList: return list(std::move(node));
    case Op::kComprehension: return comprehension(std::move(node));
    case Op::kStar: graph_.refuse("a star belongs in a list, as in [*Muon, *Electron]");
    case Op::kLambda: graph_.refuse("a lambda belongs after key= in min, max or sorted");
    case Op::kKeyword: graph_.refuse("'=' is not a comparison; write ==, >= or <=");
    default: break;
  }
  std::vector<Bound> args;
  args.reserve(node.args.size());
  for (Expr& arg : node.args) {
    const Place place = arg.place;
    args.push_back(bind(std::exchange(arg, {.place = place})));
  }
  graph_.place = node.place;
  return operate(std::move(node), std::move(args));
}

Bound TreeBinder::with_iteration(Expr node) {
  if (!counts_iterations(node)) return bind(std::move(node));
  // The arrays beside them set how far they count.
  const std::size_t outer_locals = locals_.size();
  locals_.insert(locals_.end(), {{kIteration, {make_integer(0)}}, {kIterations, {make_integer(1)}}});
  const Bound model = bind(node);
  if (depth_of(model) == 0)
    graph_.refuse("Iteration$ and Length$ count the elements of an array beside them, and there is none");
  const Expr count = graph_.size_of(graph_.share(plain(model, node.place)));
  locals_[outer_locals].second = {graph_.make(Op::kRange, {count}), model.rows};
  locals_[outer_locals + 1].second = {count};
  Bound value = bind(std::move(node));
  locals_.resize(outer_locals);
  return value;
}

[[gnu::noinline]] Bound TreeBinder::operate(Expr node, std::vector<Bound> args) {
  const auto is_structured = [](const Bound& arg) { return !arg.plain; };
  switch (node.op) {
    case Op::kMember: return member(args[0], node.text);
    case Op::kNot:
    case Op::kAnd:
    case Op::kOr:
      for (std::size_t i = 0; i < args.size(); ++i) args[i] = as_test(std::move(args[i]), node.args[i].place);
      break;
    case Op::kIs: return identity_test(std::move(args));
    case Op::kContains: return {contains(args[1], args[0])};
    case Op::kIn: {
      const auto is_constant = [](const Bound& arg) { return arg.is_scalar() && arg.plain->op == Op::kLiteral; };
      if (std::all_of(args.begin() + 1, args.end(), is_constant) && !args[0].object && !args[0].tuple) break;
      return {contains(bound_of(Tuple{{args.begin() + 1, args.end()}}), args[0])};
    }
    case Op::kCompare: {
      const auto is_whole = [](const Bound& arg) { return is_true_object(arg) || (arg.tuple && !arg.tuple->is_list); };
      const Op link = node.links[0];
      const bool compares_lists = std::ranges::any_of(args, is_written_list) &&
                                  std::ranges::all_of(args, [](const Bound& arg) { return depth_of(arg) > 0; });
      const bool is_equality = args.size() == 2 && (link == Op::kEqual || link == Op::kNotEqual);
      if (compares_lists && !is_equality)
        graph_.refuse("lists are compared only with == and !=; for their elements write [x < y for x, y in zip(a, b)]");
      if (compares_lists) {
        const Bound are_equal = expand("len(a) == len(b) and all(x == y for x, y in zip(a, b))", args, node.place);
        return {graph_.formula(link == Op::kEqual ? "a" : "not a", {*are_equal.plain})};
      }
      if (!is_equality || !std::ranges::all_of(args, is_whole)) break;
      return {graph_.formula(link == Op::kEqual ? "a" : "not a", {same(args[0], args[1])})};
    }
    case Op::kChoose: {
      const bool is_pythons = !std::exchange(node.text, {}).empty();
      if (is_pythons) args[0] = as_test(std::move(args[0]), node.args[0].place);
      if (!args[0].is_scalar() ||
          (args[1].is_scalar() && args[2].is_scalar() && !args[1].is_none() && !args[2].is_none()))
        break;
      if (!is_pythons && std::ranges::none_of(args, is_structured)) break;
      require_number(*args[0].plain, source_);
      return chosen(graph_, *args[0].plain, args[1], args[2]);
    }
    case Op::kChain:
      if (std::ranges::any_of(args, is_true_object)) return add_vectors(node, std::move(args));
      if (node.links[0] == Op::kAdd && is_python_list(args[0]) && is_python_list(args[1]))
        graph_.refuse("to join lists write [*a, *b], and to add their elements [x + y for x, y in zip(a, b)]");
      break;
    default: break;
  }
  return operate_on_plain(std::move(node), std::move(args));
}

Bound TreeBinder::operate_on_plain(Expr node, std::vector<Bound> args) {
  const bool has_rows = std::ranges::any_of(
      args, [](const Bound& arg) { return !arg.rows.empty() || (!arg.plain && depth_of(arg) > 1); });
  // Typing the flat arrays shows the mistakes, and whether the operation goes element by element.
  Expr flat = node;
  for (std::size_t i = 0; i < args.size(); ++i)
    flat.args[i] = plain(has_rows ? args[i] : std::move(args[i]), node.args[i].place);
  graph_.place = node.place;
  if (flat.op == Op::kComplement && flat.args[0].kind == Kind::kInteger && may_be_flag(flat.args[0]))
    graph_.refuse("this is a flag in some files or events and an integer in others; write !x for 'not', or ~int(x)");
  Bound result{typed_in_dialect(std::move(flat))};
  if (const Op op = graph_.content(*result.plain).op; is_reduction(op) || op == Op::kLengthOf)
    result.plain = context_.stored.where_joined(std::move(*result.plain));
  if (!has_rows || !result.plain->is_array || !is_elementwise(graph_.content(*result.plain).op)) return result;
  if (pairs_rows(args)) return row_by_row(node, args);
  result.rows = std::ranges::find_if(args, [](const Bound& arg) { return !arg.rows.empty(); })->rows;
  return result;
}

Bound TreeBinder::row_by_row(const Expr& node, const std::vector<Bound>& args) {
  std::vector<Collection> arrays;
  for (const Bound& arg : args) {
    if (depth_of(arg) > 0) arrays.push_back(for_looping(graph_, as_collection(graph_, arg), false));
  }
  Collection rows = zipped(graph_, arrays);
  std::vector<Bound> own;
  own.reserve(args.size());
  for (auto row = rows.element.tuple->items.begin(); const Bound& arg : args)
    own.push_back(depth_of(arg) > 0 ? *row++ : shared(graph_, arg));
  rows.element = shared(graph_, operate_on_plain(node, std::move(own)));
  return bound_of(std::move(rows));
}

Bound TreeBinder::add_vectors(const Expr& chain, std::vector<Bound> args) {
  Expr presence = make_flag(true);
  for (std::size_t i = 0; i < args.size(); ++i) {
    graph_.place = chain.args[i].place;
    if (!args[i].object || (i > 0 && chain.links[i - 1] != Op::kAdd && chain.links[i - 1] != Op::kSubtract)) {
      graph_.place = std::ranges::find_if(chain.args, [&](const Expr& arg) {
                       return is_true_object(args[&arg - chain.args.data()]);
                     })->place;
      graph_.refuse("{}",
                    args[0].object && !args[0].object->unreadable().empty()
                        ? args[0].object->unreadable()
                        : "this is an object, and can only be added to others; name one of its members, as in x.pt");
    }
    presence = graph_.make(Op::kWhen, {presence, *args[i].object->member(kPresenceMember).value().plain});
  }
  return vector_of(graph_, std::move(args), presence, [&graph = graph_, links = chain.links](std::vector<Expr> parts) {
    return graph.share(
        typed({.op = Op::kChain, .place = graph.place, .links = links, .args = std::move(parts)}, graph.source));
  });
}

Expr TreeBinder::same(const Bound& a, const Bound& b) {
  if (a.object && b.object)
    return graph_.link(Op::kEqual, *member(a, kIdentityMember).plain, *member(b, kIdentityMember).plain);
  if (a.tuple && b.tuple) {
    std::vector<Expr> tests{make_flag(a.tuple->items.size() == b.tuple->items.size())};
    for (std::size_t i = 0; i < std::min(a.tuple->items.size(), b.tuple->items.size()); ++i)
      tests.push_back(same(a.tuple->items[i], b.tuple->items[i]));
    return graph_.make(Op::kAnd, std::move(tests));
  }
  if (!a.plain || !b.plain) graph_.refuse("{} and {} cannot be the same", describe(a), describe(b));
  return graph_.link(Op::kEqual, *a.plain, *b.plain);
}

Expr TreeBinder::contains(const Bound& sequence, const Bound& wanted) {
  const Bound own = wanted.collection ? Bound{graph_.share(as_plain(graph_, wanted))} : shared(graph_, wanted);
  if (sequence.tuple && !sequence.tuple->items.empty()) {
    std::vector<Expr> tests;
    for (const Bound& item : sequence.tuple->items) tests.push_back(same(own, item));
    return tests.size() == 1 ? tests[0] : graph_.make(Op::kOr, std::move(tests));
  }
  if (sequence.is_scalar() && sequence.plain->kind == Kind::kText)
    graph_.refuse("to look for a text in another, write strstr(text, part)");
  if (sequence.tuple) return make_flag(false);
  if (own.is_plain() && own.plain->is_array) {
    Collection each = as_collection(graph_, own);
    each.element = {contains(sequence, each.element)};
    return as_plain(graph_, bound_of(std::move(each)));
  }
  const Collection all = for_looping(graph_, as_collection(graph_, sequence), !locals_.empty());
  // The loop skips missing comparisons, so without this test a missing value would be in nothing.
  return graph_.make(Op::kWhen,
                     {reduced(graph_, Op::kAny, all.clauses, same(own, all.element)), is_present(graph_, own)});
}

Bound TreeBinder::identity_test(std::vector<Bound> args) {
  if (args[1].is_none()) return {graph_.make(Op::kNot, {is_present(graph_, args[0])})};
  if (args[0].is_plain() || args[1].is_plain())
    graph_.refuse("`is` compares objects, or tests for None; compare values with ==");
  return {same(args[0], args[1])};
}

Bound TreeBinder::list(Expr node) {
  std::vector<ListPart> parts;
  for (Expr& arg : node.args) {
    const bool has_star = arg.op == Op::kStar;
    Bound value = shared(graph_, bind(std::move(has_star ? arg.args[0] : arg)));
    if (has_star && value.tuple && !graph_.may_be_missing(value.tuple->presence)) {
      for (const Bound& item : value.tuple->items) parts.push_back({item});
    } else {
      parts.push_back({has_star ? bound_of(as_collection(graph_, value)) : std::move(value), has_star});
    }
  }
  graph_.place = node.place;
  if (std::ranges::any_of(parts, &ListPart::has_star)) return bound_of(concatenated(graph_, parts));
  Tuple tuple{.is_list = node.op == Op::kList};
  for (ListPart& part : parts) tuple.items.push_back(std::move(part.value));
  return bound_of(std::move(tuple));
}

Bound TreeBinder::comprehension(Expr node) {
  const std::size_t outer_locals = locals_.size();
  Collection result{.is_list = true};
  for (Expr& clause : std::span(node.args).subspan(1)) {
    if (clause.op == Op::kIf) {
      const Place place = clause.args[0].place;
      const Expr test = scalar(as_test(bind(std::move(clause.args[0])), place), place, "a filter");
      require_number(test, source_);
      add_filter(graph_, result.clauses.back(), test);
      continue;
    }
    const Bound sequence = bind(std::move(clause.args[1]));
    Collection own = for_looping(graph_, as_collection(graph_, sequence), !locals_.empty());
    append_clauses(graph_, result.clauses, own.clauses);
    assign(clause.args[0], std::move(own.element));
  }
  result.element = shared(graph_, bind(std::move(node.args[0])));
  locals_.resize(outer_locals);
  return bound_of(std::move(result));
}

void TreeBinder::assign(const Expr& target, Bound value) {
  if (target.op == Op::kName) {
    locals_.emplace_back(target.text, std::move(value));
    return;
  }
  if (!value.tuple || value.tuple->items.size() != target.args.size()) {
    fail_at(source_, target.place, "these are {}, and each element is {}", counted(target.args.size(), "name"),
            value.tuple ? fmt::format("a tuple of {}", value.tuple->items.size())
                        : fmt::format("{}; pairs come from combinations(x, 2)", describe(value)));
  }
  for (std::size_t i = 0; i < target.args.size(); ++i) assign(target.args[i], value.tuple->items[i]);
}

Expr TreeBinder::scalar(Expr node, std::string_view what) {
  const Place place = node.place;
  return scalar(bind(std::move(node)), place, what);
}

Expr TreeBinder::scalar(Bound value, Place place, std::string_view what) {
  if (!value.plain || value.plain->is_array) {
    graph_.refuse(
        "{} must be a single value, and this is {}; {}", what, describe(value),
        value.object ? "name a member, or write `x is not None`" : "reduce it, as with any(…), sum(…) or len(…)");
  }
  Expr result = graph_.share(plain(std::move(value), place));
  result.place = place;
  return result;
}

/// Returns whether a bound integer may just pass on the value of a flag, as `Alt$(ok[0], 0)` does.
bool TreeBinder::may_be_flag(const Expr& expr) const {
  if (expr.kind == Kind::kBool) return true;
  graph_.note_step();
  const Expr& node = graph_.content(expr);
  const auto is_bitwise = [](Op link) { return link == Op::kBitAnd || link == Op::kBitOr; };
  const auto operand_may_be = [&](const Expr& arg) { return may_be_flag(arg); };
  switch (node.op) {
    case Op::kColumn: return std::ranges::count(context_.catalog.forms(node.text), Type::kBool, &ColumnInfo::type) > 0;
    case Op::kDefined:
    case Op::kIndex:
    case Op::kMask:
    case Op::kTake:
    case Op::kWhen:
    case Op::kElement:
    case Op::kSameLength:
    case Op::kEvery: return may_be_flag(node.args[0]);
    case Op::kConcatenate:
    case Op::kAlternative: return std::ranges::any_of(node.args, operand_may_be);
    case Op::kChoose: return may_be_flag(node.args[1]) || may_be_flag(node.args[2]);
    case Op::kChain:
      return std::ranges::all_of(node.links, is_bitwise) && std::ranges::all_of(node.args, operand_may_be);
    default: return false;
  }
}

}  // namespace skimdex::expr
