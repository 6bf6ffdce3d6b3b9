// Operations that give one value for each array. Every `array` here has offsets, and is not endless.
#pragma once

#include "expr/value.h"

namespace skimdex::expr {

/// Returns one value for each event. `op` is any reduction but Op::kInvariantMass.
Value reduce(Op op, Value array);

/// Returns each event's sum, rounded to a float after each term.
Value sum_as_floats(Value array);

/// Returns the mass of the sum of each event's four-vectors. `components` are pt, eta, phi and mass, of one shape.
Value invariant_mass(std::vector<Value> components);

}  // namespace skimdex::expr
