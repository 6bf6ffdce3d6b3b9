#include "expr/value_parts.h"

#include <array>

#include "base/text.h"
#include "base/waiting.h"
#include "expr/bind/four_vectors.h"
#include "expr/bind/tree_binder.h"
#include "expr/definition_size.h"
#include "expr/parser.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

constexpr std::size_t kMaxParts = 10'000;

bool is_sequence(const Bound& value) {
  return value.collection || (value.tuple ? value.tuple->is_list : !value.object && value.plain->is_array);
}

/// Returns the members that an output has of an object.
std::vector<std::string> members_to_write(Object& object) {
  std::vector<std::string> names;
  for (std::string& name : object.names()) {
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  constexpr std::array kCoordinates{"pt", "eta", "phi", "mass"};
  const auto has = [&](const char* name) { return object.member(name).has_value(); };
  if (object.member(kIdentityMember) || !std::ranges::all_of(kCoordinates, has)) return names;
  std::erase_if(names, [](const std::string& name) { return !kinematic_named(name).empty(); });
  names.insert(names.begin(), kCoordinates.begin(), kCoordinates.end());
  return names;
}

class PartBinder {
 public:
  PartBinder(std::string_view source, const Catalog& catalog)
      : source_(source),
        context_(graph_, catalog, no_leaves_),
        binder_(context_, source, catalog.definitions().size(), catalog.dialect()) {
    run_wait_callbacks();
    Expr tree = parse(source, catalog.dialect());
    require_bounded_definitions(tree, source, catalog, no_leaves_);
    place_ = tree.place;
    whole_ = binder_.whole(std::move(tree));
    graph_.place = place_;
  }

  ValueParts list() {
    ValueParts parts{.has_length = is_sequence(whole_)};
    add_paths(whole_, {}, false, parts);
    return parts;
  }

  CompiledPart compile(const PartRequest& request) {
    if (request.counts) return {finished(lengths_at(0, whole_))};
    Bound part = part_of(whole_, request.members);
    if (!request.links_to.empty()) part = renumbered(part, request.links_to);
    CompiledPart compiled{finished(binder_.plain(part, place_))};
    if (part.is_plain() && part.rows.empty()) return compiled;
    for (std::size_t depth = 0; depth < depth_of(part); ++depth)
      compiled.lengths.push_back(finished(lengths_at(depth, part)));
    return compiled;
  }

 private:
  Expr finished(Expr plain) {
    plain.place = place_;
    require_readable(plain, source_);
    return write_out(std::move(plain), graph_);
  }

  void add_paths(const Bound& value, const std::vector<std::string>& path, bool is_element, ValueParts& parts) {
    const auto longer = [&](std::string name) {
      std::vector<std::string> more = path;
      more.push_back(std::move(name));
      return more;
    };
    if (parts.paths.size() > kMaxParts) graph_.refuse("this has more than {} members", kMaxParts);
    // Beside branches `pi_*`, the name `pi` is still a number.
    if (value.is_plain() || (value.plain && value.plain->kind != Kind::kObject)) return parts.paths.push_back(path);
    if (is_sequence(value)) return add_paths(as_collection(graph_, value).element, path, true, parts);
    if (value.tuple) {
      for (std::size_t i = 0; i < value.tuple->items.size(); ++i)
        add_paths(value.tuple->items[i], longer(std::to_string(i)), is_element, parts);
      return;
    }
    const std::vector<std::string> names = members_to_write(*value.object);
    for (const std::string& name : names) {
      std::optional<Bound> member;
      try {
        member = value.object->member(name);
      } catch (const Error&) {
        // compile_part() gives the cause, if the member is wanted.
        parts.paths.push_back(longer(name));
      }
      // The members of a stored member are listed beside it. A scalar such as `jet_n` belongs to the event.
      const auto lies_in_it = [&](const std::string& other) { return other.starts_with(name + '.'); };
      if (!member || (is_element && member->is_scalar() && member->plain->op == Op::kColumn)) continue;
      if (member->is_plain() || std::ranges::none_of(names, lies_in_it))
        add_paths(*member, longer(name), is_element, parts);
    }
  }

  Bound part_of(const Bound& value, std::span<const std::string> members) {
    if (members.empty()) return value;
    if (is_sequence(value)) {
      Collection each = as_collection(graph_, value);
      each.element = shared(graph_, part_of(each.element, members));
      return bound_of(std::move(each));
    }
    const std::size_t position = number_in<std::size_t>(members[0]).value_or(SIZE_MAX);
    if (value.tuple && position < value.tuple->items.size())
      return part_of(value.tuple->items[position], members.subspan(1));
    const std::optional<Bound> member = value.object ? value.object->member(members[0]) : std::nullopt;
    if (!member) graph_.refuse("there is no member '{}'", members[0]);
    return part_of(*member, members.subspan(1));
  }

  /// Returns the lengths of the lists that lie `depth` levels inside of `value`.
  Expr lengths_at(std::size_t depth, const Bound& value) {
    const Collection all = as_collection(graph_, value);
    if (depth == 0) return indexed(graph_, all).clauses[0].count;
    return reduced(graph_, Op::kCollect, all.clauses, graph_.share(lengths_at(depth - 1, all.element)));
  }

  Expr identity_of(const Bound& element, const std::string& name) {
    const std::optional<Bound> identity = element.object ? element.object->member(kIdentityMember) : std::nullopt;
    if (!identity)
      graph_.refuse("this points into {0}, and the definition of {0} has none of its stored objects", name);
    return graph_.share(*identity->plain);
  }

  Bound renumbered(const Bound& positions, const std::string& name) {
    if (is_sequence(positions)) {
      Collection each = as_collection(graph_, positions);
      each.element = renumbered(each.element, name);
      return bound_of(std::move(each));
    }
    const std::optional<Bound> stored = context_.stored.find(name);
    if (!stored || !positions.is_scalar()) graph_.refuse("this holds no positions in {}", name);
    const Expr old = graph_.share(*positions.plain);
    const Expr wanted = identity_of(picked(graph_, as_collection(graph_, *stored), old), name);
    const Bound defined = binder_.whole({.op = Op::kQuotedName, .place = place_, .text = name});
    Collection kept = for_looping(graph_, indexed(graph_, as_collection(graph_, defined)), true);
    Clause& clause = kept.clauses[0];
    add_filter(graph_, clause, graph_.link(Op::kEqual, identity_of(kept.element, name), wanted));
    const Expr first = reduced(graph_, Op::kMin, kept.clauses, graph_.position(clause.last, clause.count));
    return {graph_.formula("a < 0 ? a : Alt$(b, c)", {old, first, make_integer(-1)})};
  }

  std::string_view source_;
  Leaves no_leaves_;
  Graph graph_;
  BindContext context_;
  TreeBinder binder_;
  Place place_;
  Bound whole_;
};

}  // namespace

ValueParts parts_of_value(std::string_view source, const Catalog& catalog) {
  return PartBinder(source, catalog).list();
}

CompiledPart compile_part(const PartRequest& request, const Catalog& catalog) {
  return PartBinder(request.source, catalog).compile(request);
}

}  // namespace skimdex::expr
