#include "expr/bind/four_vectors.h"

#include <array>
#include <ranges>

#include "base/text.h"

namespace skimdex::expr {
namespace {

struct Quantity {
  std::string_view name;
  /// In lower case, best first. One with a dot may also be the end of a member's name.
  std::vector<std::string_view> spellings;
};

const std::vector<Quantity>& quantities() {
  static const std::vector<Quantity> kAll{
      {"pt", {"pt", "fpt", "m_pt", "perp", "fcoordinates.fpt"}},
      {"eta", {"eta", "feta", "m_eta", "pseudorapidity", "fcoordinates.feta"}},
      {"phi", {"phi", "fphi", "m_phi", "fcoordinates.fphi"}},
      {"mass", {"mass", "m", "fm", "m_mass", "fcoordinates.fm"}},
      {"px", {"px", "fpx", "m_px", "fp.fx", "momentum.x", "fcoordinates.fx", "fx"}},
      {"py", {"py", "fpy", "m_py", "fp.fy", "momentum.y", "fcoordinates.fy", "fy"}},
      {"pz", {"pz", "fpz", "m_pz", "fp.fz", "momentum.z", "fcoordinates.fz", "fz"}},
      {"energy", {"energy", "e", "fe", "pe", "m_energy", "m_e", "fcoordinates.fe", "fcoordinates.ft"}},
      {"p", {"p"}},
      {"rapidity", {"rapidity"}},
      {"mt", {"mt"}},
      {"theta", {"theta"}},
      {"et", {"et"}},
  };
  return kAll;
}

/// How a quantity follows from others. It applies if the object stores `stored`.
struct Recipe {
  std::string_view name;
  std::string_view stored;
  std::string_view formula;
};

// A formula may name only quantities that follow from `stored`, or whose own recipes do not need this one.
constexpr auto kRecipes = std::to_array<Recipe>({
    {"px", "pt phi", "pt * vector::cos(phi)"},
    {"py", "pt phi", "pt * vector::sin(phi)"},
    {"pz", "eta", "pt * vector::sinh(eta)"},
    {"pt", "px py", "sqrt(sq(px) + sq(py))"},
    {"phi", "px py", "atan2(py, px)"},
    {"eta", "pz", "pz == 0 ? 0 : asinh(pz / pt)"},
    {"energy", "mass", "vector::energy(pt, pz, mass)"},
    {"mass", "energy", "vector::mass(px, py, pz, energy)"},
    {"p", "", "sqrt(sq(pt) + sq(pz))"},
    {"rapidity", "", "log((energy + pz) / (energy - pz)) / 2"},
    {"mt", "", "vector::root(sq(energy) - sq(pz))"},
    {"theta", "", "atan2(pt, pz)"},
    {"et", "", "pt == 0 ? 0 : energy * pt / p"},
});

/// Returns the one of `names` that spells `quantity`, or an empty text.
std::string stored_spelling(std::string_view quantity, const std::vector<std::string>& names) {
  std::vector<std::string> lowered(names.size());
  std::ranges::transform(names, lowered.begin(), [](const std::string& name) { return lower_case(name); });
  const std::vector<std::string_view>& spellings =
      std::ranges::find(quantities(), quantity, &Quantity::name)->spellings;
  for (const std::string_view spelling : spellings) {
    if (const auto found = std::ranges::find(lowered, spelling); found != lowered.end())
      return names[found - lowered.begin()];
  }
  // The object may hold its four-vector in a member, if it has just one such.
  for (const std::string_view spelling : spellings) {
    const auto has_ending = [&](const std::string& name) { return name.ends_with(fmt::format(".{}", spelling)); };
    const bool is_of_vector_class = spelling.find('.') != std::string_view::npos || spelling == "fe";
    if (is_of_vector_class && std::ranges::count_if(lowered, has_ending) == 1)
      return names[std::ranges::find_if(lowered, has_ending) - lowered.begin()];
  }
  return {};
}

std::optional<Expr> number_in_member(Graph& graph, const std::optional<Bound>& member) {
  if (!member || !member->is_scalar() || member->plain->kind > Kind::kReal) return std::nullopt;
  return graph.share(*member->plain);
}

std::optional<Expr> quantity_of(Graph& graph, std::string_view quantity, const std::vector<std::string>& names,
                                const Object::Find& stored) {
  if (const std::string name = stored_spelling(quantity, names); !name.empty())
    return number_in_member(graph, stored(name));
  const Recipe& recipe = *std::ranges::find(kRecipes, quantity, &Recipe::name);
  for (const auto needed : std::views::split(recipe.stored, ' ')) {
    if (stored_spelling({needed.begin(), needed.end()}, names).empty()) return std::nullopt;
  }
  bool has_all = true;
  Expr result = graph.formula(recipe.formula, [&](const std::string& input) {
    const std::optional<Expr> value = quantity_of(graph, input, names, stored);
    has_all &= value.has_value();
    return value.value_or(make_real(1));
  });
  return has_all ? std::optional(std::move(result)) : std::nullopt;
}

std::vector<std::string> names_of(const Members& members) {
  std::vector<std::string> names;
  for (const auto& [name, member] : members) {
    if (!name.starts_with('@')) names.push_back(name);
  }
  return names;
}

/// Returns the coordinates that an object keeps when those in `members` are set. Scaling pt keeps eta and the mass.
std::vector<std::string> coordinates_kept(const Members& members) {
  const std::vector<std::string> names = names_of(members);
  const auto sets = [&](std::string_view quantity) { return !stored_spelling(quantity, names).empty(); };
  const bool is_polar = sets("pt") || sets("eta") || sets("phi");
  const bool is_cartesian = sets("px") || sets("py") || sets("pz");
  if (!is_polar && !is_cartesian && !sets("mass") && !sets("energy")) return {};
  std::vector<std::string> kept;
  if (!sets("px") && !sets("py")) kept.insert(kept.end(), {"pt", "phi"});
  if (!sets("pt") && !sets("phi")) kept.insert(kept.end(), {"px", "py"});
  if (!is_cartesian) kept.emplace_back("eta");
  if (!sets("pt") && !sets("eta")) kept.emplace_back("pz");
  if (!sets("energy")) kept.emplace_back("mass");
  std::erase_if(kept, sets);
  // There is always something, so that an empty list can mean that no coordinate is set.
  kept.emplace_back(kPresenceMember);
  return kept;
}

}  // namespace

std::string_view kinematic_named(std::string_view name) {
  const std::string lowered = lower_case(name);
  for (const Quantity& quantity : quantities()) {
    if (std::ranges::count(quantity.spellings, lowered) > 0) return quantity.name;
  }
  return {};
}

std::optional<Bound> find_member(Graph& graph, const std::string& name, const Object::List& names,
                                 const Object::Find& stored) {
  if (std::optional<Bound> member = stored(name)) return member;
  const std::string_view quantity = kinematic_named(name);
  if (quantity.empty()) return std::nullopt;
  std::optional<Expr> value = quantity_of(graph, quantity, names(), stored);
  return value ? std::optional(Bound{std::move(value)}) : std::nullopt;
}

Bound made_object(Graph& graph, Members members) {
  members.try_emplace(kPresenceMember, Bound{make_flag(true)});
  const auto own = std::make_shared<const Members>(std::move(members));
  const Object::List names = [own] { return names_of(*own); };
  const auto stored = [own](const std::string& name) {
    return own->contains(name) ? std::optional(own->at(name)) : std::nullopt;
  };
  return bound_of(Object(
      [&graph, names, stored](const std::string& name) { return find_member(graph, name, names, stored); }, names));
}

Bound replaced(Graph& graph, const Bound& object, Members members) {
  const std::shared_ptr<Object> old = object.object;
  const Expr presence = *old->member(kPresenceMember).value().plain;
  for (auto& [name, member] : members)
    member =
        mapped(graph, member, [&graph, presence](const Expr& part) { return graph.make(Op::kWhen, {part, presence}); });
  const std::vector<std::string> added = names_of(members);
  const std::vector<std::string> kept = coordinates_kept(members);
  for (const std::string& name : kept) {
    if (std::optional<Bound> member = old->member(name)) members.emplace(name, std::move(*member));
  }
  const auto find = [old, added, moves = !kept.empty(),
                     own = made_object(graph, std::move(members)).object](const std::string& name) {
    const bool is_own = std::ranges::count(added, name) > 0 || (moves && !kinematic_named(name).empty());
    return (is_own ? own : old)->member(name);
  };
  return bound_of(Object(find, [old, added] {
    std::vector<std::string> names = old->names();
    names.insert(names.end(), added.begin(), added.end());
    return names;
  }));
}

Bound vector_of(Graph& graph, std::vector<Bound> objects, Expr presence,
                std::function<Expr(std::vector<Expr>)> combine) {
  const Object::List names = [] { return std::vector<std::string>{"px", "py", "pz", "energy"}; };
  const Object::Find stored = [&graph, names, objects = std::move(objects), presence = std::move(presence),
                               combine = std::move(combine)](const std::string& name) -> std::optional<Bound> {
    if (name == kPresenceMember) return Bound{presence};
    if (std::ranges::count(names(), name) == 0) return std::nullopt;
    std::vector<Expr> parts;
    for (const Bound& object : objects) {
      std::optional<Expr> part = number_in_member(graph, object.object->member(name));
      if (!part) return std::nullopt;
      parts.push_back(std::move(*part));
    }
    return Bound{combine(std::move(parts))};
  };
  return bound_of(Object(
      [&graph, names, stored](const std::string& name) { return find_member(graph, name, names, stored); }, names));
}

void refuse_member(Graph& graph, Object& object, const std::string& name) {
  if (name == kIdentityMember)
    graph.refuse("only stored objects can be the same; this one is a sum, or made with vector()");
  if (kinematic_named(name).empty()) {
    const std::vector<std::string> names = object.names();
    const std::string suggestion = suggest(name, names);
    graph.refuse("there is no member '{}'{}", name,
                 suggestion.empty() && !names.empty() ? "; there are " + join_some(names, 12) : suggestion);
  }
  if (!object.member("px"))
    graph.refuse(
        "'{}' needs a four-vector, with pt, eta and phi or px, py and pz; make one with vector(pt=…, eta=…, phi=…, "
        "mass=…)",
        name);
  if (!object.member("pz"))
    graph.refuse("'{}' needs eta or pz, and an object here has neither; write replace(x, eta=0, mass=0)", name);
  graph.refuse("'{}' needs a mass or an energy, and an object here has neither; write replace(x, mass=0.13957)", name);
}

}  // namespace skimdex::expr
