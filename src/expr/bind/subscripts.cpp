// The part of TreeBinder that binds what stands in square brackets after a value.
#include "expr/bind/tree_binder.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

bool is_left_out(const Expr& subscript) { return subscript.op == Op::kEvery && subscript.args.empty(); }

/// Returns whether `value` is one of ATLAS's element links, or a collection of them.
bool is_element_link(const Bound& value) {
  if (value.collection) return is_element_link(value.collection->element);
  return value.object && value.object->member("m_persKey") && value.object->member("m_persIndex");
}

}  // namespace

Bound TreeBinder::subscripts(Expr node) {
  const Place place = node.place;
  if (!node.text.empty()) {
    // The parser has read `jets[0].pt` as `jets.pt[0]`, which is right for a column of that name.
    std::string& whole_name = node.args[0].text;
    const std::string path = std::exchange(node.text, {});
    const bool is_column = context_.leaves.contains(whole_name) || !matches(whole_name).empty();
    // In a flat record, the column of an inner vector has the elements of all rows.
    const auto is_in_inner_vector = [&](const std::string& column) {
      return context_.stored.flat_vector_of(column).size() + path.size() > column.size();
    };
    if (!is_column || std::ranges::any_of(matches(whole_name), is_in_inner_vector) ||
        local(whole_name.substr(0, whole_name.find('.'))) != nullptr) {
      whole_name.resize(whole_name.size() - path.size());
      return member(subscripts(std::move(node)), path.substr(1));
    }
  }
  std::vector<Expr*> written;
  Expr* sequence = &node;
  for (; sequence->op == Op::kIndex && sequence->text.empty(); sequence = sequence->args.data())
    written.insert(written.begin(), &sequence->args[1]);
  Bound value = bind(std::move(*sequence));
  std::vector<std::optional<Bound>> positions;
  for (Expr* subscript : written) {
    const Place own = subscript->place;
    std::optional<Bound>& position = positions.emplace_back();
    if (!is_left_out(*subscript)) position = bind(std::move(*subscript));
    if (position && value.collection && positions.size() == 1 && is_element_link(*position)) {
      value = follow_links(value, *position, place);
      positions.clear();
      continue;
    }
    if (position && !position->plain) position = Bound{plain(std::move(*position), own)};
    if (doubts_ != nullptr && position && position->plain->op == Op::kLiteral && position->plain->number() < 0)
      doubts_->push_back({.place = own,
                          .text = "a negative position is missing, unlike in Python; x.back() is the last element",
                          .is_about_root = false});
  }
  graph_.place = place;
  if (std::optional<Expr> element = fixed_subscripts(value, positions, place)) return {std::move(element)};
  return subscript(std::move(value), positions, place);
}

/// Such arrays are read flat, so `x[i][2]` of `x[n][3]` is `x[i * 3 + 2]`, and `x[][2]` every third element.
std::optional<Expr> TreeBinder::fixed_subscripts(const Bound& array, std::span<const std::optional<Bound>> positions,
                                                 Place place) {
  if (array.rows.empty() || array.rows[0].is_array || positions.size() != array.rows.size() + 1) return std::nullopt;
  if (positions[0] && (positions[0]->plain->is_array || positions[0]->plain->kind != Kind::kInteger))
    return std::nullopt;
  Expr flat{.op = Op::kChain, .place = place, .args = list_of(positions[0] ? *positions[0]->plain : Expr())};
  Wide step = 1;
  Wide first = 0;
  for (std::size_t i = 0; i < array.rows.size(); ++i) {
    if (!positions[i + 1] || positions[i + 1]->plain->op != Op::kLiteral) return std::nullopt;
    const Expr& inner = *positions[i + 1]->plain;
    const Wide size = array.rows[i].integer;
    if (inner.kind != Kind::kInteger || inner.integer < 0 || inner.integer >= size)
      fail_at(source_, inner.place, "this position must be from 0 to {}", size - 1);
    step *= size;
    first = first * size + inner.integer;
    if (step > INT32_MAX) graph_.refuse("this array is too large");
    flat.links.insert(flat.links.end(), {Op::kMultiply, Op::kAdd});
    flat.args.insert(flat.args.end(), {make_integer(size), inner});
  }
  if (!positions[0])
    return typed(
        {.op = Op::kEvery, .place = place, .args = list_of(*array.plain, make_integer(step), make_integer(first))},
        source_);
  return typed({.op = Op::kIndex, .place = place, .args = list_of(*array.plain, typed(std::move(flat), source_))},
               source_);
}

Bound TreeBinder::subscript(Bound value, std::span<const std::optional<Bound>> positions, Place place) {
  if (positions.empty()) return value;
  const std::span<const std::optional<Bound>> rest = positions.subspan(1);
  if (value.is_scalar() && !may_be_array(*value.plain)) fail_at(source_, value.plain->place, "this is not an array");
  if (value.object) graph_.refuse("this is one object, and has no positions; name a member, as in x.pt");
  const auto in_each_element = [&](Collection all) {
    all.element = shared(graph_, subscript(all.element, rest, place));
    return bound_of(std::move(all));
  };
  if (!positions[0])
    return rest.empty() ? value : in_each_element(for_looping(graph_, as_collection(graph_, value), false));

  Expr position = *positions[0]->plain;
  require_number(position, source_);
  const bool masks_flat_array = value.is_plain() && !positions[0]->rows.empty();
  if (value.is_plain() && (value.rows.empty() || masks_flat_array))
    return subscript(
        {typed_in_dialect(
            {.op = Op::kIndex, .place = place, .args = list_of(std::move(*value.plain), std::move(position))})},
        rest, place);
  if (value.tuple && position.op == Op::kLiteral && position.kind == Kind::kInteger) {
    const std::vector<Bound>& items = value.tuple->items;
    if (position.integer >= 0 && position.integer < std::ssize(items))
      return subscript(items[static_cast<std::size_t>(position.integer)], rest, place);
    if (position.integer >= 0 && !value.tuple->is_list)
      fail_at(source_, position.place, "this tuple has the positions 0 to {}", items.size() - 1);
  }
  const bool is_mask = position.kind == Kind::kBool && position.is_array;
  if (!is_mask && position.kind != Kind::kInteger)
    fail_at(source_, position.place, "a position must be an integer, and a mask an array");
  position = graph_.share(std::move(position));
  const Collection all = indexed(graph_, as_collection(graph_, value));
  if (!position.is_array) return subscript(picked(graph_, all, position), rest, place);
  if (!is_mask) return in_each_element(taken(graph_, all, position, false));
  const Expr kept = graph_.make(Op::kMask, {graph_.make(Op::kRange, {all.clauses[0].count}), position});
  return subscript(bound_of(taken(graph_, all, kept, true)), rest, place);
}

/// A link has the key of a collection and a position in it. One that is null, or has another's key, leads to nothing.
Bound TreeBinder::follow_links(const Bound& targets, const Bound& links, Place place) {
  graph_.place = place;
  if (links.collection) {
    Collection each = for_looping(graph_, *links.collection, false);
    each.element = shared(graph_, follow_links(targets, each.element, place));
    return bound_of(std::move(each));
  }
  const std::shared_ptr<Object> target = targets.collection->element.object;
  if (!target || !target->member("sgkey") || !target->member(kIdentityMember)) {
    graph_.refuse(
        "these objects have no member sgkey, which tells the links that lead to them. It comes from the file's "
        "MetaData; without that, test the link's m_persKey yourself, and take its m_persIndex for the position");
  }
  Collection found = for_looping(graph_, *targets.collection, false);
  // The low half of an identity is the position as stored, whatever has filtered or sorted the objects since.
  const Expr identity = graph_.share(*member(found.element, kIdentityMember).plain);
  add_filter(
      graph_, found.clauses.back(),
      graph_.formula("(a & 0xffffffff) == b && c == d", {identity, graph_.share(*member(links, "m_persIndex").plain),
                                                         graph_.share(*member(found.element, "sgkey").plain),
                                                         graph_.share(*member(links, "m_persKey").plain)}));
  return picked(graph_, indexed(graph_, found), make_integer(0));
}

Bound TreeBinder::slice(Expr node) {
  const Collection all = as_collection(graph_, bind(std::move(node.args[0])));
  std::array<std::optional<Expr>, 3> parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (is_left_out(node.args[i + 1])) continue;
    const Expr& part = parts[i].emplace(scalar(std::move(node.args[i + 1]), "a position"));
    if (part.kind != Kind::kInteger) graph_.refuse("a position must be an integer");
  }
  const auto& [start, stop, step] = parts;
  if (step && (step->op != Op::kLiteral || step->integer == 0 || step->magnitude > INT32_MAX))
    graph_.refuse("the step must be a constant other than 0");
  graph_.place = node.place;
  return bound_of(sliced(graph_, all, start, stop, step ? step->integer : 1));
}

}  // namespace skimdex::expr
