#include "expr/bind/collections.h"

#include <ranges>

#include "expr/typing.h"

namespace skimdex::expr {
namespace {

constexpr std::size_t kMaxClauses = 16;

Bound substituted(Graph& graph, const Bound& value, Substitution substitution) {
  return mapped(graph, value,
                [&graph, own = std::make_shared<Substitution>(std::move(substitution))](const Expr& part) {
                  return graph.substitute(part, *own);
                });
}

/// Returns the element at the replaced positions. It is missing, in every part, unless `is_found` is true.
Bound found_element(Graph& graph, const Bound& element, Substitution substitution, const Expr& is_found) {
  return mapped(graph, element,
                [&graph, is_found, own = std::make_shared<Substitution>(std::move(substitution))](const Expr& part) {
                  const Expr& node = graph.content(part);
                  const bool is_missing_by_itself =
                      node.op == Op::kElement && own->replacements.contains(Variable::from(node.integer));
                  Expr result = graph.substitute(part, *own);
                  return is_missing_by_itself ? result : graph.make(Op::kWhen, {result, is_found});
                });
}

Collection of_array(Graph& graph, const Expr& array) {
  const Variable variable = graph.new_variable();
  return {{{variable, graph.size_of(array)}}, {graph.element(array, variable)}};
}

Collection of_nested_array(Graph& graph, const Expr& flat, std::span<const Expr> rows) {
  Expr count = graph.size_of(rows[0].is_array ? rows[0] : flat);
  for (const Expr& size : rows[0].is_array ? rows.first(0) : rows) count = graph.link(Op::kQuotient, count, size);
  return counting(graph, count, [&](const Expr& position) {
    return nested_row(graph, rows, position, [&](const Expr& at) { return Bound{graph.make(Op::kIndex, {flat, at})}; });
  });
}

/// Returns the element of an indexed collection for another variable that has the same range.
Bound renamed_element(Graph& graph, const Collection& collection, Variable variable) {
  return substituted(graph, collection.element, {{{collection.clauses[0].last, variable}}});
}

}  // namespace

Collection as_collection(Graph& graph, const Bound& value) {
  if (value.collection) return *value.collection;
  if (value.tuple) {
    std::vector<ListPart> parts;
    for (const Bound& item : value.tuple->items) parts.push_back({item});
    Collection all = concatenated(graph, parts);
    all.clauses[0].count = graph.make(Op::kWhen, {all.clauses[0].count, value.tuple->presence});
    return all;
  }
  if (value.object || !may_be_array(*value.plain))
    graph.refuse("this is {}, and an array or a collection is needed", describe(value));
  if (value.plain->kind == Kind::kObject) {
    const auto presence = [](const std::string& name) {
      return name == kPresenceMember ? std::optional(Bound{make_flag(true)}) : std::nullopt;
    };
    return {{{graph.new_variable(), graph.size_of(*value.plain)}},
            bound_of(Object(presence, [] { return std::vector<std::string>(); }))};
  }
  const Expr array = graph.share(*value.plain);
  return value.rows.empty() ? of_array(graph, array) : of_nested_array(graph, array, value.rows);
}

Expr as_plain(Graph& graph, Bound value) {
  if (value.plain) return std::move(*value.plain);
  if (value.object) {
    if (!value.object->unreadable().empty()) graph.refuse("{}", value.object->unreadable());
    graph.refuse("this is an object; name one of its members, as in x.pt");
  }
  const Collection collection = as_collection(graph, value);
  const Bound* innermost = &collection.element;
  while (innermost->collection) innermost = &innermost->collection->element;
  if (innermost->object)
    graph.refuse("this is {} of objects; take a member, as in x.pt, or count them with len(x)", describe(value));
  return reduced(graph, Op::kCollect, collection.clauses, graph.share(as_plain(graph, collection.element)));
}

std::size_t depth_of(const Bound& value) {
  if (value.collection) return 1 + depth_of(value.collection->element);
  if (value.tuple) return 1 + (value.tuple->items.empty() ? 0 : depth_of(value.tuple->items[0]));
  return value.object || !value.plain->is_array ? 0 : 1 + value.rows.size();
}

Collection counting(Graph& graph, const Expr& count, const std::function<Bound(const Expr&)>& element) {
  const Variable variable = graph.new_variable();
  return {{{variable, count}}, shared(graph, element(graph.position(variable, count)))};
}

Bound nested_row(Graph& graph, std::span<const Expr> rows, const Expr& position,
                 const std::function<Bound(const Expr&)>& element) {
  if (rows.empty()) return element(position);
  const Expr& lengths = rows[0];
  const Expr count = lengths.is_array ? graph.make(Op::kIndex, {lengths, position}) : lengths;
  Expr first = lengths.is_array ? graph.make(Op::kIndex, {graph.make(Op::kStarts, {lengths}), position})
                                : graph.link(Op::kMultiply, position, lengths);
  // It is a position in an array, whatever the bounds of its factors suggest.
  first.magnitude = std::min(first.magnitude, 0x1p32);
  return bound_of(counting(graph, count, [&](const Expr& inner) {
    return nested_row(graph, rows.subspan(1), graph.link(Op::kAdd, first, inner), element);
  }));
}

Collection for_looping(Graph& graph, const Collection& collection, bool is_inner_loop) {
  const bool lists_first = is_inner_loop && collection.clauses.size() == 1 && collection.clauses[0].last.slot == 0;
  Collection copy = lists_first ? indexed(graph, collection) : collection;
  Substitution renaming;
  for (Clause& clause : copy.clauses) {
    const std::uint32_t loop = graph.new_variable().loop;
    for (int slot = 0; slot <= clause.last.slot; ++slot)
      renaming.replacements[{clause.last.loop, slot}] = Variable{loop, slot};
    clause.last.loop = loop;
  }
  for (Clause& clause : copy.clauses) {
    clause.count = graph.substitute(clause.count, renaming);
    if (clause.filter) clause.filter = graph.substitute(*clause.filter, renaming);
  }
  copy.element = substituted(graph, copy.element, std::move(renaming));
  return copy;
}

void append_clauses(Graph& graph, std::vector<Clause>& clauses, const std::vector<Clause>& more) {
  clauses.insert(clauses.end(), more.begin(), more.end());
  if (clauses.size() > kMaxClauses) graph.refuse("this has more than {} loops, one inside the other", kMaxClauses);
}

void add_filter(Graph& graph, Clause& clause, const Expr& test) {
  if (const Expr& node = graph.content(test); node.op == Op::kAnd) {
    for (const Expr& term : node.args) add_filter(graph, clause, term);
    return;
  }
  Expr own = clause.filter ? graph.needed_only_if(test, *clause.filter) : test;
  if (own.kind != Kind::kBool) own = graph.link(Op::kNotEqual, own, make_integer(0));
  std::vector<std::uint32_t> others = graph.loops_of(own);
  const bool is_own =
      std::erase(others, clause.last.loop) > 0 && std::ranges::includes(graph.loops_of(clause.count), others);
  // As an array, the test is worked out once, however often the collection is used.
  if (is_own && clause.last.slot == 0 && graph.content(own).op != Op::kElement)
    own = graph.element(graph.loop(Op::kCollect, clause.last, clause.count, own), clause.last);
  clause.filter = clause.filter ? graph.make(Op::kAnd, {*clause.filter, own}) : own;
}

Collection indexed(Graph& graph, const Collection& collection) {
  const Clause& first = collection.clauses[0];
  if (collection.clauses.size() == 1 && first.last.slot == 0 && !first.filter) return collection;
  Clause listed{graph.new_variable()};
  Substitution substitution;
  for (const Clause& clause : collection.clauses) {
    for (Variable variable{clause.last.loop}; variable.slot <= clause.last.slot; ++variable.slot) {
      const Expr positions = reduced(graph, Op::kCollect, collection.clauses, graph.position(variable, clause.count));
      if (substitution.replacements.empty()) listed.count = graph.size_of(positions);
      substitution.replacements[variable] = graph.element(positions, listed.last);
    }
  }
  if (graph.may_be_missing(first.count))
    listed.count = graph.make(Op::kWhen, {listed.count, graph.link(Op::kGreaterEqual, first.count, make_integer(0))});
  return {{listed}, substituted(graph, collection.element, std::move(substitution)), collection.is_list};
}

Bound picked(Graph& graph, const Collection& collection, const Expr& position, bool is_in_range) {
  const Collection listed = indexed(graph, collection);
  const Clause& clause = listed.clauses[0];
  if (is_in_range) return substituted(graph, listed.element, {{{clause.last, position}}});
  const Expr is_found = graph.formula("0 <= a < b", {position, clause.count});
  // The arrays of a missing tuple still have their elements.
  const Expr checked = graph.may_be_missing(clause.count) ? graph.make(Op::kWhen, {position, is_found}) : position;
  return found_element(graph, listed.element, {{{clause.last, checked}}, false}, is_found);
}

Collection taken(Graph& graph, const Collection& collection, const Expr& positions, bool are_in_range) {
  const Collection listed = indexed(graph, collection);
  Collection result = of_array(graph, positions);
  result.element = picked(graph, listed, *result.element.plain, are_in_range);
  if (Expr& count = result.clauses[0].count; graph.may_be_missing(listed.clauses[0].count))
    count = graph.make(Op::kWhen, {count, graph.link(Op::kGreaterEqual, listed.clauses[0].count, make_integer(0))});
  result.is_list = collection.is_list;
  return result;
}

Collection sliced(Graph& graph, const Collection& collection, const std::optional<Expr>& start,
                  const std::optional<Expr>& stop, Wide step) {
  const Collection listed = indexed(graph, collection);
  const Expr& count = listed.clauses[0].count;
  // Going down, both ends lie one lower.
  const Expr least = make_integer(step > 0 ? 0 : -1);
  const Expr greatest = graph.link(Op::kAdd, count, least);
  const auto clamped = [&](const std::optional<Expr>& end, const Expr& otherwise) {
    if (!end) return otherwise;
    Expr result = graph.formula("a < 0 ? max(a + b, c) : min(a, d)", {*end, count, least, greatest});
    result.magnitude = count.magnitude;
    return result;
  };
  const Expr first = clamped(start, step > 0 ? least : greatest);
  const Expr end = clamped(stop, step > 0 ? greatest : least);
  const Wide stride = step > 0 ? step : -step;
  Expr size =
      graph.formula("max(a - b + c, 0)", {step > 0 ? end : first, step > 0 ? first : end, make_integer(stride - 1)});
  if (stride > 1) size = graph.link(Op::kQuotient, size, make_integer(stride));
  Collection result = counting(graph, size, [&](const Expr& position) {
    return picked(graph, listed, graph.formula("a * b + c", {position, make_integer(step), first}), true);
  });
  result.is_list = collection.is_list;
  return result;
}

Collection concatenated(Graph& graph, const std::vector<ListPart>& parts) {
  if (parts.empty()) return of_array(graph, {.op = Op::kEmpty, .kind = Kind::kInteger, .is_array = true});
  std::vector<std::vector<Clause>> clauses;
  std::vector<Bound> elements;
  Clause all{graph.new_variable(), make_integer(std::ranges::count(parts, false, &ListPart::has_star))};
  for (const ListPart& part : parts) {
    const Collection own =
        part.has_star ? indexed(graph, as_collection(graph, part.value)) : Collection{{}, part.value};
    if (part.has_star) {
      const bool is_first = all.count.op == Op::kLiteral && all.count.integer == 0;
      all.count = is_first ? own.clauses[0].count : graph.link(Op::kAdd, all.count, own.clauses[0].count);
    }
    clauses.push_back(own.clauses);
    elements.push_back(own.element);
  }
  const auto join = [&graph, clauses, all](std::vector<Expr> values) {
    const auto equals_first = [&](const Expr& value) {
      return value.op == Op::kLiteral && is_same_node(value, values[0]);
    };
    if (std::ranges::all_of(values, equals_first)) return values[0];
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = reduced(graph, Op::kCollect, clauses[i], values[i]);
    const Expr array = graph.make(Op::kConcatenate, std::move(values));
    return graph.depends_on(array, all.last) ? graph.make(Op::kIndex, {array, graph.position(all.last, all.count)})
                                             : graph.element(array, all.last);
  };
  return {{all}, merged(graph, elements, join), true};
}

Collection zipped(Graph& graph, const std::vector<Collection>& collections) {
  std::vector<Collection> parts;
  Clause clause{graph.new_variable()};
  for (const Collection& collection : collections) {
    const Expr& count = parts.emplace_back(indexed(graph, collection)).clauses[0].count;
    const bool is_same = parts.size() == 1 || is_same_node(count, clause.count);
    clause.count = is_same ? count : graph.link(Op::kMinimum, clause.count, count);
  }
  Tuple tuple;
  for (const Collection& part : parts) {
    const bool is_same = is_same_node(part.clauses[0].count, clause.count);
    tuple.items.push_back(is_same ? renamed_element(graph, part, clause.last)
                                  : picked(graph, part, graph.position(clause.last, clause.count), true));
  }
  return {{clause}, bound_of(std::move(tuple))};
}

Collection combinations(Graph& graph, const Collection& collection, int size) {
  const Collection listed = indexed(graph, collection);
  const std::uint32_t loop = graph.new_variable().loop;
  Tuple tuple;
  for (int slot = 0; slot < size; ++slot) tuple.items.push_back(renamed_element(graph, listed, {loop, slot}));
  return {{{{loop, size - 1}, listed.clauses[0].count}}, bound_of(std::move(tuple))};
}

Collection product(Graph& graph, const std::vector<Collection>& collections) {
  std::vector<Clause> clauses;
  Tuple tuple;
  for (const Collection& collection : collections) {
    Collection own = for_looping(graph, collection, true);
    append_clauses(graph, clauses, own.clauses);
    tuple.items.push_back(std::move(own.element));
  }
  return {std::move(clauses), bound_of(std::move(tuple))};
}

Collection permutations(Graph& graph, const Collection& collection, int size) {
  Collection all = product(graph, std::vector(size, indexed(graph, collection)));
  const auto position = [&](int i) { return graph.position(all.clauses[i].last, all.clauses[i].count); };
  for (int later = 1; later < size; ++later) {
    for (int earlier = 0; earlier < later; ++earlier)
      add_filter(graph, all.clauses[later], graph.link(Op::kNotEqual, position(earlier), position(later)));
  }
  return all;
}

Collection sorted(Graph& graph, const Collection& collection, const std::vector<Expr>& keys, bool descends) {
  Tuple with_keys{{collection.element}};
  for (const Expr& key : keys) with_keys.items.push_back({key});
  Collection result = indexed(graph, {collection.clauses, bound_of(std::move(with_keys))});
  // Stable sorts by each key, from the last to the first, give the order of tuples.
  for (std::size_t key = keys.size(); key > 0; --key) {
    Expr order =
        typed({.op = Op::kArgsort,
               .args = {reduced(graph, Op::kCollect, result.clauses, *result.element.tuple->items[key].plain)}},
              graph.source);
    order.integer = descends ? 1 : 0;
    result = taken(graph, result, graph.share(std::move(order)), true);
  }
  return {result.clauses, result.element.tuple->items[0], true};
}

Expr reduced(Graph& graph, Op reduction, std::span<const Clause> clauses, Expr value) {
  for (const Clause& clause : std::views::reverse(clauses)) {
    if (const std::optional<Expr>& filter = clause.filter) {
      value = graph.needed_only_if(value, *filter);
      // The forms with && and || are ones that the index can count.
      const bool counts_flags = reduction == Op::kAny || (reduction == Op::kSum && value.kind == Kind::kBool);
      if (counts_flags) {
        value = value.op == Op::kLiteral && value.number() != 0 ? *filter : graph.make(Op::kAnd, {*filter, value});
      } else if (reduction == Op::kAll) {
        value = graph.make(Op::kOr, {graph.make(Op::kNot, {*filter}), value});
      } else {
        value = graph.make(reduction == Op::kCollect ? Op::kMask : Op::kWhen, {value, *filter});
      }
    }
    value = graph.loop(reduction, clause.last, clause.count, value);
  }
  return value;
}

Bound best(Graph& graph, const Collection& collection, const Expr& key, bool wants_greatest) {
  Substitution positions;
  Expr code;
  // The best item of the outermost loop is the one whose inner loops have the best key, and so on inwards.
  for (std::span<const Clause> rest = collection.clauses; !rest.empty(); rest = rest.subspan(1)) {
    const Expr own_key = reduced(graph, wants_greatest ? Op::kMax : Op::kMin, rest.subspan(1), key);
    Substitution outer{positions.replacements};
    code = graph.substitute(reduced(graph, wants_greatest ? Op::kArgMax : Op::kArgMin, rest.first(1), own_key), outer);
    if (!outer.replacements.empty())
      code = graph.make(
          Op::kWhen,
          {code, graph.link(Op::kGreaterEqual, std::get<Expr>(outer.replacements.begin()->second), make_integer(0))});
    const Variable last = rest[0].last;
    const int bits = bits_of_position(last.slot + 1);
    for (int slot = 0; slot <= last.slot; ++slot) {
      const Expr shift = make_integer(Wide{bits} * (last.slot - slot));
      positions.replacements[{last.loop, slot}] =
          last.slot == 0
              ? code
              : graph.formula("(a >> b) & c", {code, shift, make_integer((Wide{1} << std::min(bits, 30)) - 1)});
    }
  }
  return found_element(graph, collection.element, std::move(positions),
                       graph.link(Op::kGreaterEqual, code, make_integer(0)));
}

Expr length(Graph& graph, const Collection& collection) {
  const Expr is_there = is_present(graph, collection.element);
  const Clause& first = collection.clauses[0];
  if (is_there.op == Op::kLiteral && collection.clauses.size() == 1 && first.last.slot == 0 && !first.filter)
    return first.count;
  return reduced(graph, Op::kSum, collection.clauses, is_there);
}

}  // namespace skimdex::expr
