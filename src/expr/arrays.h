// Operations that change the shape of arrays. Every `array` here has offsets, and is not endless.
#pragma once

#include "expr/value.h"

namespace skimdex::expr {

/// Returns one value for each event. `op` is any reduction but Op::kInvariantMass.
Value reduce(Op op, Value array);

/// Returns the mass of the sum of each event's four-vectors. `components` are pt, eta, phi and mass, of one shape.
Value invariant_mass(std::vector<Value> components);

/// Returns the elements at `subscripts`, in the shape of `subscripts`. One that is out of range is missing.
Value take(const Value& array, const Value& subscripts);

/// Returns every `step`-th element of each event, starting at index `first`.
Value take_strided(const Value& array, std::uint32_t step, std::uint32_t first);

/// Returns the elements for which `mask`, which has the same shape, is true.
Value keep_where(const Value& array, Value mask);

/// Returns an endless array: each event's elements, followed by any number of missing ones.
Value extend_with_missing(const Value& array);

}  // namespace skimdex::expr
