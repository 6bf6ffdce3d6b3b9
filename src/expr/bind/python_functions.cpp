#include "expr/bind/python_functions.h"

#include <array>

#include "expr/bind/four_vectors.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

constexpr std::size_t kAnyNumber = 64;

Collection collection_at(PythonCall& call, std::size_t arg) { return as_collection(call.graph, call.args[arg]); }

std::vector<Collection> all_collections(PythonCall& call) {
  std::vector<Collection> all;
  all.reserve(call.args.size());
  for (std::size_t i = 0; i < call.args.size(); ++i) all.push_back(collection_at(call, i));
  return all;
}

/// Returns the argument that may stand at `position`, or else be given as `keyword`.
std::optional<Bound> optional_argument(PythonCall& call, const std::string& keyword, std::size_t position = SIZE_MAX) {
  if (position < call.args.size()) return call.args[position];
  auto found = call.keywords.extract(keyword);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

Wide constant_in(PythonCall& call, const Bound& value, std::string_view what, Wide least, Wide greatest) {
  if (!value.is_scalar() || value.plain->op != Op::kLiteral || value.plain->kind > Kind::kInteger ||
      value.plain->integer < least || value.plain->integer > greatest)
    call.graph.refuse("{} must be a constant from {} to {}", what, least, greatest);
  return value.plain->integer;
}

int size_of_tuples(PythonCall& call, const std::string& keyword, std::size_t position) {
  const std::optional<Bound> size = optional_argument(call, keyword, position);
  if (!size) call.graph.refuse("say how many to take, as in {}(Muon, 2)", call.name);
  return static_cast<int>(constant_in(call, *size, "the number to take", 1, kMaxArity));
}

Expr number_in_element(PythonCall& call, const Bound& element) {
  if (!element.is_scalar()) {
    const std::string hint = element.object  ? fmt::format("write {}(x.pt for x in …)", call.name)
                             : element.tuple ? "name the parts, as in `for a, b in …`"
                                             : "name each object, as in `a.pt for a, b in …`, or reduce the array too";
    call.graph.refuse("{} needs numbers, and each element is {}; {}", call.name, describe(element), hint);
  }
  Expr number = *element.plain;
  number.place = call.graph.place;
  require_number(number, call.graph.source);
  return number;
}

template <Op kReduction>
Bound reduce_numbers(PythonCall& call) {
  const Collection all = for_looping(call.graph, collection_at(call, 0), call.is_in_loop);
  return {reduced(call.graph, kReduction, all.clauses, number_in_element(call, all.element))};
}

Bound len(PythonCall& call) {
  Graph& graph = call.graph;
  const std::shared_ptr<const Tuple>& tuple = call.args[0].tuple;
  if (!tuple) return {length(graph, collection_at(call, 0))};
  Expr count = make_integer(0);
  for (const Bound& item : tuple->items) count = graph.link(Op::kAdd, count, is_present(graph, item));
  return {graph.make(Op::kWhen, {count, tuple->presence})};
}

/// Adds the items of a tuple with no loop, as combinations need it.
Bound sum_of_tuple(PythonCall& call, const Tuple& tuple) {
  // Objects that are missing only if their tuple is need not be skipped one by one.
  const auto is_with_tuple = [&](const Bound& item) {
    return item.object && is_same_node(*item.object->member(kPresenceMember).value().plain, tuple.presence);
  };
  const auto add = [&graph = call.graph, presence = tuple.presence,
                    is_whole = std::ranges::all_of(tuple.items, is_with_tuple)](std::vector<Expr> terms) {
    for (Expr& term : terms) {
      if (!is_whole && graph.may_be_missing(term)) term = graph.formula("Alt$(a, 0)", {term});
    }
    if (terms.size() == 1) terms.push_back(make_integer(0));
    const std::vector links(terms.size() - 1, Op::kAdd);
    Expr sum = typed({.op = Op::kChain, .place = graph.place, .links = links, .args = std::move(terms)}, graph.source);
    return is_whole ? graph.share(std::move(sum)) : graph.make(Op::kWhen, {std::move(sum), presence});
  };
  if (std::ranges::all_of(tuple.items, [](const Bound& item) { return item.object != nullptr; }))
    return vector_of(call.graph, tuple.items, tuple.presence, add);
  std::vector<Expr> terms;
  terms.reserve(tuple.items.size());
  for (const Bound& item : tuple.items) terms.push_back(number_in_element(call, item));
  return {add(std::move(terms))};
}

Bound sum_without_start(PythonCall& call) {
  Graph& graph = call.graph;
  if (const std::shared_ptr<const Tuple>& tuple = call.args[0].tuple; tuple && !tuple->items.empty())
    return sum_of_tuple(call, *tuple);
  const Collection all = for_looping(graph, collection_at(call, 0), call.is_in_loop);
  if (!all.element.object) return {reduced(graph, Op::kSum, all.clauses, number_in_element(call, all.element))};
  const Expr& count = all.clauses[0].count;
  const Expr presence =
      graph.may_be_missing(count) ? graph.link(Op::kGreaterEqual, count, make_integer(0)) : make_flag(true);
  return vector_of(graph, {all.element}, presence, [&graph, clauses = all.clauses](std::vector<Expr> parts) {
    return reduced(graph, Op::kSum, clauses, std::move(parts[0]));
  });
}

Bound sum(PythonCall& call) {
  Bound total = sum_without_start(call);
  const std::optional<Bound> start = optional_argument(call, "start", 1);
  if (!start) return total;
  return sum_of_tuple(
      call, {{*start, total},
             total.object ? *total.object->member(kPresenceMember).value().plain : is_present(call.graph, total)});
}

/// Returns what the elements of `all` are ordered by.
std::vector<Expr> sort_keys(PythonCall& call, const Collection& all) {
  const bool has_key = call.key != nullptr;
  const Bound key = has_key ? std::exchange(call.key, nullptr)(all.element) : all.element;
  std::vector<Expr> keys;
  for (const Bound& part : key.tuple ? key.tuple->items : std::vector{key}) {
    if (!part.is_scalar() && has_key)
      call.graph.refuse("a key must be a number or a tuple of numbers, and this has {}", describe(part));
    if (!part.is_scalar()) call.graph.refuse("say what to order by, as in {}(x, key=lambda m: m.pt)", call.name);
    keys.push_back(number_in_element(call, part));
  }
  if (keys.empty()) call.graph.refuse("the key is empty");
  return keys;
}

template <bool kWantsGreatest>
Bound extreme(PythonCall& call) {
  Graph& graph = call.graph;
  const Bound given = call.args.size() == 1 ? call.args[0] : bound_of(Tuple{call.args});
  Collection all = for_looping(graph, as_collection(graph, given), call.is_in_loop);
  const bool is_own_key = !call.key && all.element.is_scalar();
  const std::vector<Expr> keys = sort_keys(call, all);
  Bound found;
  if (is_own_key) {
    found = {reduced(graph, kWantsGreatest ? Op::kMax : Op::kMin, all.clauses, keys[0])};
  } else if (keys.size() == 1) {
    found = best(graph, all, keys[0], kWantsGreatest);
  } else {
    for (const Expr& key : keys) add_filter(graph, all.clauses.back(), graph.link(Op::kEqual, key, key));
    found = picked(graph, sorted(graph, all, keys, kWantsGreatest), make_integer(0));
  }
  const std::optional<Bound> otherwise = optional_argument(call, "default");
  if (!otherwise || otherwise->is_none()) return found;
  // What is missing as a whole is not empty.
  Expr is_found = is_present(graph, found);
  if (const Expr& count = all.clauses[0].count; graph.may_be_missing(count))
    is_found = graph.make(Op::kWhen, {is_found, graph.link(Op::kGreaterEqual, count, make_integer(0))});
  return chosen(graph, is_found, found, *otherwise);
}

Bound sort(PythonCall& call) {
  const Collection all = for_looping(call.graph, indexed(call.graph, collection_at(call, 0)), false);
  const std::optional<Bound> reverse = optional_argument(call, "reverse");
  return bound_of(
      sorted(call.graph, all, sort_keys(call, all), reverse && constant_in(call, *reverse, "reverse", 0, 1) == 1));
}

Bound enumerate(PythonCall& call) {
  const Collection all = indexed(call.graph, collection_at(call, 0));
  Expr position = call.graph.position(all.clauses[0].last, all.clauses[0].count);
  if (const std::optional<Bound> start = optional_argument(call, "start", 1))
    position = call.graph.link(Op::kAdd, position, number_in_element(call, *start));
  return bound_of(Collection{all.clauses, bound_of(Tuple{{{position}, all.element}})});
}

Bound product_of(PythonCall& call) {
  const std::vector<Collection> once = all_collections(call);
  std::vector<Collection> all;
  for (int left = call.keywords.contains("repeat") ? size_of_tuples(call, "repeat", SIZE_MAX) : 1; left > 0; --left)
    all.insert(all.end(), once.begin(), once.end());
  return bound_of(product(call.graph, all));
}

/// Calls `make(object, members)` for one object, or for each where the object or a member is an array.
template <typename Make>
Bound for_each_object(Graph& graph, const std::optional<Bound>& object, Members members, bool are_members_paired,
                      const Make& make) {
  std::vector<Collection> arrays;
  const bool has_objects = object && !object->object;
  if (has_objects) arrays.push_back(as_collection(graph, *object));
  const auto is_paired = [&](const Bound& member) {
    return (has_objects || are_members_paired) && depth_of(member) > 0;
  };
  for (const auto& [name, member] : members) {
    if (is_paired(member)) arrays.push_back(as_collection(graph, member));
  }
  if (arrays.empty()) return make(object, std::move(members));
  Collection all = zipped(graph, arrays);
  auto part = all.element.tuple->items.begin();
  const std::optional<Bound> own = has_objects ? *part++ : object;
  if (own && !own->object) graph.refuse("this needs objects, and each element is {}", describe(*own));
  for (auto& [name, member] : members) {
    if (is_paired(member)) member = *part++;
  }
  all.element = make(own, std::move(members));
  return bound_of(std::move(all));
}

Bound replace(PythonCall& call) {
  return for_each_object(call.graph, call.args[0], std::exchange(call.keywords, {}), false,
                         [&](const std::optional<Bound>& object, Members members) {
                           return replaced(call.graph, object.value(), std::move(members));
                         });
}

Bound vector(PythonCall& call) {
  Graph& graph = call.graph;
  return for_each_object(
      graph, std::nullopt, std::exchange(call.keywords, {}), true, [&](const std::optional<Bound>&, Members members) {
        Bound made = made_object(graph, std::move(members));
        if (!made.object->member("px") || !made.object->member("py"))
          graph.refuse("write vector(pt=…, eta=…, phi=…, mass=…) or vector(px=…, py=…, pz=…, energy=…)");
        return made;
      });
}

constexpr auto kPythonFunctions = std::to_array<PythonFunction>({
    {"any", 1, 1, reduce_numbers<Op::kAny>, "any(m.pt > 20 for m in Muon)"},
    {"all", 1, 1, reduce_numbers<Op::kAll>, "all(m.pt > 20 for m in Muon)"},
    {"prod", 1, 1, reduce_numbers<Op::kProduct>, "prod(m.charge for m in Muon)"},
    {"sum", 1, 2, sum, "sum(j.pt for j in Jet)"},
    {"len", 1, 1, len, "len(Muon)"},
    {"min", 1, kAnyNumber, extreme<false>, "min(Muon, key=lambda m: m.pt)"},
    {"max", 1, kAnyNumber, extreme<true>, "max(Muon, key=lambda m: m.pt)"},
    {"sorted", 1, 1, sort, "sorted(Jet, key=lambda j: j.pt, reverse=True)"},
    {"reversed", 1, 1,
     [](PythonCall& call) { return bound_of(sliced(call.graph, collection_at(call, 0), {}, {}, -1)); },
     "reversed(Jet)"},
    {"list", 1, 1, [](PythonCall& call) { return bound_of(collection_at(call, 0)); }, "list(zip(a, b))"},
    {"enumerate", 1, 2, enumerate, "enumerate(Jet)"},
    {"zip", 1, kAnyNumber, [](PythonCall& call) { return bound_of(zipped(call.graph, all_collections(call))); },
     "zip(a, b)"},
    {"combinations", 1, 2,
     [](PythonCall& call) {
       return bound_of(combinations(call.graph, collection_at(call, 0), size_of_tuples(call, "r", 1)));
     },
     "combinations(Muon, 2)"},
    {"permutations", 1, 2,
     [](PythonCall& call) {
       return bound_of(permutations(call.graph, collection_at(call, 0), size_of_tuples(call, "r", 1)));
     },
     "permutations(Muon, 2)"},
    {"product", 1, kAnyNumber, product_of, "product(Muon, Jet)"},
    {"replace", 1, 1, replace, "replace(t, mass=0.13957)"},
    {"vector", 0, 0, vector, "vector(pt=…, eta=…, phi=…, mass=…)"},
});

}  // namespace

std::span<const PythonFunction> python_functions() { return kPythonFunctions; }

}  // namespace skimdex::expr
