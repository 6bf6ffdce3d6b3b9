// Operations that change the shape of arrays. Every `array` here has offsets, and is not endless.
#pragma once

#include "expr/value.h"

namespace skimdex {

/// One value for each event, for every reduction but Op::kInvariantMass.
Value reduce(Op op, Value array);

/// The mass of the sum of each event's four-vectors, from pt, eta, phi and mass of one shape.
Value invariant_mass(std::vector<Value> components);

/// The elements at `subscripts`, in the shape of those.
Value take(const Value& array, const Value& subscripts);

/// In each event, every `step`-th element from the one at `first` on.
Value every(const Value& array, std::uint32_t step, std::uint32_t first);

/// The elements where `mask`, of the same shape, is true.
Value keep_where(const Value& array, Value mask);

/// The array followed, without end, by missing elements.
Value extended(const Value& array);

}  // namespace skimdex
