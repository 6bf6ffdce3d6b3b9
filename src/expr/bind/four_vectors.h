// Four-vectors: the spellings of their coordinates, what follows from those, and the objects that expressions make.
#pragma once

#include "expr/bind/bound.h"

namespace skimdex::expr {

using Members = std::map<std::string, Bound>;

/// Returns the usual name of the quantity that `name` spells, such as "energy" for `E`, or an empty text.
std::string_view kinematic_named(std::string_view name);

/// Returns the member `name` of an object that stores members of these `names`, which `stored` gives. A stored member
/// wins, in any spelling, and else a four-vector's quantity is derived.
std::optional<Bound> find_member(Graph& graph, const std::string& name, const Object::List& names,
                                 const Object::Find& stored);

/// Returns an object with just these members, which must be shared.
Bound made_object(Graph& graph, Members members);
/// Returns `object` with some members set or added. The coordinates that depend on them follow.
Bound replaced(Graph& graph, const Bound& object, Members members);
/// Returns the four-vector whose px, py, pz and energy are `combine` of those of `objects`.
Bound vector_of(Graph& graph, std::vector<Bound> objects, Expr presence,
                std::function<Expr(std::vector<Expr>)> combine);

/// Throws the error for a member that `object` lacks.
[[noreturn]] void refuse_member(Graph& graph, Object& object, const std::string& name);

}  // namespace skimdex::expr
