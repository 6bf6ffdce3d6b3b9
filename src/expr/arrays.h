// Operations that change the shape of arrays. Every `array` here has offsets, and is not endless.
#pragma once

#include <bit>
#include <numeric>

#include "expr/value.h"

namespace skimdex::expr {

/// Returns where the elements at `subscripts` lie in an array with these offsets, or kNowhere. `array_rows` gives the
/// row of the array for each row of `subscripts`, and is null if they are the same.
Positions positions_at(const Positions& offsets, const Value& subscripts, const Positions* array_rows = nullptr);
/// Returns the elements at the `positions` of `subscripts`, in the shape of `subscripts`.
Value take(const Value& array, const Value& subscripts, const Positions& positions);

/// How the elements of arrays, one array after another, are put in order when the arrays are joined row by row.
struct Interleaving {
  std::shared_ptr<const Positions> offsets;
  Positions order;

  static Interleaving of(std::span<const Value> parts);
};
Value concatenate(std::vector<Value> parts, const Interleaving& interleaving);

/// These do what the operations of the same names say.
Value range(const Value& counts);
Value starts(Value lengths);
Value argsort(Value keys, bool descends);
Value same_length(Value array, const Value& counts);

/// Returns integers as lengths. A missing or negative one is zero.
Positions lengths_in(const Value& counts);

/// Returns `a * b`, or if that is far out of range, a number that stays out of range.
Wide saturated_product(Wide a, Wide b);
/// Marks the Wides that are out of range as overflows, and turns all into Integers if they fit.
void narrow_integers(Value& value);

/// Returns all bits that are set in any of `states`.
inline std::uint8_t union_of(const Flags& states) {
  return std::accumulate(states.begin(), states.end(), kPresent, std::bit_or<std::uint8_t>());
}

/// Sets the elements that are not present to `filler`. `states` may be empty.
template <typename T>
void replace_missing(Buffer<T>& elements, const Flags& states, T filler) {
  if constexpr (sizeof(T) < sizeof(double)) {
    std::transform(states.begin(), states.end(), elements.begin(), elements.begin(),
                   [filler](std::uint8_t state, T element) { return state == kPresent ? element : filler; });
  } else {
    // For elements as wide as these, the compiler would branch on the form above.
    std::transform(states.begin(), states.end(), elements.begin(), elements.begin(),
                   [filler](std::uint8_t state, T element) {
                     const std::uint64_t is_missing = state != kPresent ? ~std::uint64_t{0} : 0;
                     return std::bit_cast<T>((std::bit_cast<std::uint64_t>(element) & ~is_missing) |
                                             (std::bit_cast<std::uint64_t>(filler) & is_missing));
                   });
  }
}

/// Returns every `step`-th element of each event, starting at index `first`.
Value take_strided(const Value& array, std::uint32_t step, std::uint32_t first);

/// Returns the elements for which `mask` is true or has a fault.
ChosenElements chosen_by(Value mask);
/// Returns the elements that chosen_by() gave for `mask`, which has the shape of `array`.
Value keep_chosen(const Value& array, const Value& mask, const ChosenElements& chosen);

/// Returns an endless array: each event's elements, followed by any number of missing ones.
Value extend_with_missing(const Value& array);

}  // namespace skimdex::expr
