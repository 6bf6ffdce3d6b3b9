#include "expr/bind/bound.h"

#include "expr/bind/collections.h"

namespace skimdex::expr {
namespace {

template <typename Part>
auto parts_of(const std::vector<Bound>& values, Part part) {
  std::vector<std::decay_t<decltype(part(values[0]))>> parts;
  parts.reserve(values.size());
  for (const Bound& value : values) parts.push_back(part(value));
  return parts;
}

Bound merged_objects(Graph& graph, const std::vector<Bound>& values,
                     const std::function<Expr(std::vector<Expr>)>& merge) {
  const auto find = [&graph, values, merge](const std::string& name) -> std::optional<Bound> {
    std::vector<Bound> members;
    for (const Bound& value : values) {
      std::optional<Bound> member = value.object->member(name);
      if (!member) return std::nullopt;
      members.push_back(std::move(*member));
    }
    return merged(graph, members, merge);
  };
  const auto list = [values] {
    std::vector<std::string> names = values[0].object->names();
    for (const Bound& value : values) {
      std::erase_if(
          names, [own = value.object->names()](const std::string& name) { return std::ranges::count(own, name) == 0; });
    }
    return names;
  };
  return bound_of(Object(find, list));
}

}  // namespace

std::optional<Bound> Object::member(const std::string& name) {
  if (const auto known = known_.find(name); known != known_.end()) return known->second;
  std::optional<Bound> found = find_(name);
  return known_[name] = std::move(found);
}

Bound shared(Graph& graph, Bound value) {
  if (value.plain) value.plain = graph.share(std::move(*value.plain));
  return value;
}

Bound mapped(Graph& graph, const Bound& value, const std::function<Expr(const Expr&)>& change) {
  graph.note_step();
  if (value.object) {
    const auto find = [&graph, object = value.object, change](const std::string& name) {
      const std::optional<Bound> member = object->member(name);
      return member ? std::optional(mapped(graph, *member, change)) : std::nullopt;
    };
    return bound_of(Object(find, [object = value.object] { return object->names(); }));
  }
  if (value.tuple) {
    return bound_of(Tuple{parts_of(value.tuple->items, [&](const Bound& item) { return mapped(graph, item, change); }),
                          change(value.tuple->presence), value.tuple->is_list});
  }
  if (value.collection) {
    Collection changed{value.collection->clauses, mapped(graph, value.collection->element, change),
                       value.collection->is_list};
    for (Clause& clause : changed.clauses) {
      clause.count = change(clause.count);
      if (clause.filter) clause.filter = change(*clause.filter);
    }
    return bound_of(std::move(changed));
  }
  // An array cannot be missing, and a collection can.
  if (value.plain->is_array) return mapped(graph, bound_of(as_collection(graph, value)), change);
  return {change(graph.share(*value.plain))};
}

Bound merged(Graph& graph, const std::vector<Bound>& values, const std::function<Expr(std::vector<Expr>)>& merge) {
  graph.note_step();
  const auto all = [&](auto test) { return std::ranges::all_of(values, test); };
  if (all([](const Bound& value) { return value.is_scalar(); }))
    return {merge(parts_of(values, [&](const Bound& value) { return graph.share(*value.plain); }))};
  if (all([](const Bound& value) { return value.object != nullptr; })) return merged_objects(graph, values, merge);
  if (all([&](const Bound& value) {
        return value.tuple && values[0].tuple && value.tuple->items.size() == values[0].tuple->items.size();
      })) {
    Tuple tuple{.presence = merge(parts_of(values, [](const Bound& value) { return value.tuple->presence; }))};
    for (std::size_t i = 0; i < values[0].tuple->items.size(); ++i)
      tuple.items.push_back(
          merged(graph, parts_of(values, [&](const Bound& value) { return value.tuple->items[i]; }), merge));
    return bound_of(std::move(tuple));
  }
  const auto other =
      std::ranges::find_if(values, [&](const Bound& value) { return describe(value) != describe(values[0]); });
  if (!all([](const Bound& value) { return !value.object && !value.is_scalar(); }))
    graph.refuse("these must be of one kind, and are {} and {}", describe(values[0]), describe(*other));
  const std::vector<Collection> parts =
      parts_of(values, [&](const Bound& value) { return indexed(graph, as_collection(graph, value)); });
  std::vector<Expr> counts;
  std::ranges::transform(parts, std::back_inserter(counts),
                         [](const Collection& part) { return part.clauses[0].count; });
  return bound_of(counting(graph, merge(counts), [&](const Expr& position) {
    std::vector<Bound> elements;
    std::ranges::transform(parts, std::back_inserter(elements),
                           [&](const Collection& part) { return picked(graph, part, position); });
    return merged(graph, elements, merge);
  }));
}

Bound chosen(Graph& graph, const Expr& condition, const Bound& a, const Bound& b) {
  if (a.is_none() != b.is_none()) {
    const Expr is_taken = a.is_none() ? graph.make(Op::kNot, {condition}) : graph.share(condition);
    return mapped(graph, a.is_none() ? b : a,
                  [&graph, is_taken](const Expr& part) { return graph.make(Op::kWhen, {part, is_taken}); });
  }
  const auto is_empty_list = [](const Bound& value) { return value.tuple && value.tuple->items.empty(); };
  if (is_empty_list(a) ? b.collection : is_empty_list(b) ? a.collection : nullptr) {
    Collection some = as_collection(graph, is_empty_list(a) ? b : a);
    add_filter(graph, some.clauses[0], is_empty_list(a) ? graph.make(Op::kNot, {condition}) : graph.share(condition));
    return bound_of(std::move(some));
  }
  return merged(graph, {a, b}, [&graph, condition = graph.share(condition)](std::vector<Expr> sides) {
    sides.insert(sides.begin(), condition);
    return graph.make(Op::kChoose, std::move(sides));
  });
}

Expr is_present(Graph& graph, const Bound& value) {
  if (value.is_plain() && value.plain->is_array) return make_flag(true);
  const Expr sign = value.object       ? *value.object->member(kPresenceMember).value().plain
                    : value.tuple      ? value.tuple->presence
                    : value.collection ? value.collection->clauses[0].count
                                       : graph.share(*value.plain);
  if (!graph.may_be_missing(sign)) return make_flag(true);
  return graph.formula("Alt$(a == a ? b : b, c)", {sign, make_flag(true), make_flag(false)});
}

std::string_view describe(const Bound& value) {
  if (value.object) return "an object";
  if (value.tuple) return value.tuple->is_list ? "a list" : "a tuple";
  if (value.collection) return "a collection";
  return value.plain->is_array ? "an array" : "a single value";
}

}  // namespace skimdex::expr
