// The values of an expression in a batch of events.
#pragma once

#include <memory>
#include <variant>

#include "base/column.h"
#include "expr/expr.h"

namespace skimdex::expr {

/// The states of an element. They combine by OR.
inline constexpr std::uint8_t kPresent = 0;
inline constexpr std::uint8_t kMissing = 1;
/// A fault travels like a missing value, and is an error only if it reaches a result. So `false && fault` is false, and
/// no answer depends on the order in which terms run.
inline constexpr std::uint8_t kOverflow = 2;
inline constexpr std::uint8_t kTooManyCombinations = 4;
inline constexpr std::uint8_t kUnequalMembers = 8;
inline constexpr std::uint8_t kUnknownSumOfWeights = 16;
inline constexpr std::uint8_t kFaults = kOverflow | kTooManyCombinations | kUnequalMembers | kUnknownSumOfWeights;

using Flags = Buffer<std::uint8_t>;
using Integers = Buffer<std::int64_t>;
using Wides = Buffer<Wide>;
using Reals = Buffer<double>;
/// The views point into the column or literal that they came from.
using Texts = Buffer<std::string_view>;
using Positions = Buffer<std::uint32_t>;

struct Value {
  /// The elements; the types are in order of promotion. A missing element is arbitrary, but a flag is always 0 or 1.
  std::variant<Flags, Integers, Wides, Reals, Texts> data;
  /// The state of each element. It may be empty if all are present.
  Flags states;
  /// For an array, where each event's elements start, and where the last event's end. Null for a scalar.
  std::shared_ptr<const Positions> offsets;
  /// Whether all elements are known to be equal.
  bool is_uniform = false;
  /// Whether the value comes from a branch that the file lacks. Reductions over it are then missing.
  bool is_absent = false;
  /// Whether each event's last element repeats without end, as the alternative of Alt$ does.
  bool is_endless = false;

  [[nodiscard]] std::size_t size() const {
    return std::visit([](const auto& elements) { return elements.size(); }, data);
  }
  [[nodiscard]] std::uint8_t state(std::size_t element) const { return states.empty() ? kPresent : states[element]; }
  void mark(std::size_t element, std::uint8_t state);
  [[nodiscard]] Exact number(std::size_t element) const;

  template <typename Elements>
  [[nodiscard]] bool holds() const {
    return std::holds_alternative<Elements>(data);
  }
};

/// In the positions given to gather(), this stands for a missing element.
inline constexpr std::uint32_t kNowhere = UINT32_MAX;

/// Converts some rows of a column, whose values start at `first_element`, to a Value. Texts point into the column.
Value value_from(const ColumnData& column, std::size_t first_row, std::size_t rows, std::size_t first_element);
std::shared_ptr<const Positions> offsets_from(std::span<const std::uint32_t> lengths);

/// Returns the row that each element of an array belongs to.
Positions rows_of_elements(const Positions& offsets);

/// Returns the elements at `positions`, without offsets. The result keeps `is_absent`.
Value gather(const Value& value, const Positions& positions);

/// The elements of some rows, for all arrays that have the same offsets.
struct ChosenElements {
  /// A row at kNowhere is empty.
  static ChosenElements of(const Positions& offsets, const Positions& rows);
  [[nodiscard]] Value taken_from(const Value& array) const;

  std::shared_ptr<const Positions> offsets;
  Positions elements;
};

/// Returns the rows at `rows`, each of which is a scalar or an array. A row at kNowhere is missing or empty.
Value take_rows(const Value& value, const Positions& rows);

/// Appends the elements and states of `more`. The offsets are left as they are.
void append_elements(Value& value, Value more);

/// These two convert `value` in place, and return its elements. Any number but zero is true.
Flags& to_flags(Value& value);
Reals& to_reals(Value& value);
/// Converts `a` and `b` to a common element type. With `as_numbers`, flags become at least Integers.
void promote(Value& a, Value& b, bool as_numbers);

/// Merges the states and `is_absent` of `other`, which has the same shape, into `value`.
void inherit_states(Value& value, const Value& other);

/// Reduces an endless array to each event's first element, as TTree::Draw does where nothing else sets the length.
Value collapse_endless(Value value);
/// Returns `value` as a finite array. A scalar or an endless array gives one element for each event.
Value as_array(Value value);
/// Gives each empty array one missing element.
Value pad_empty_arrays(Value value);

enum class Pairing : std::uint8_t { kToShorter, kToLonger };

/// Gives all operands one shape. Returns whether elements were dropped because arrays differed in length.
bool align(std::span<Value* const> operands, Pairing pairing);

}  // namespace skimdex::expr
