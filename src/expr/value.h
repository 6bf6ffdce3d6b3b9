// The values of an expression in a batch of events.
#pragma once

#include <memory>
#include <variant>

#include "base/column.h"
#include "expr/expr.h"

namespace skimdex {

/// States of an element. They combine by OR, and any with the bit kOverflow counts as that.
inline constexpr std::uint8_t kPresent = 0;
inline constexpr std::uint8_t kMissing = 1;
/// Overflow travels like a missing value, and is an error only if it reaches a result. So `false && overflow` is
/// false, and no answer depends on the order in which terms run.
inline constexpr std::uint8_t kOverflow = 2;

using Flags = Buffer<std::uint8_t>;
using Integers = Buffer<std::int64_t>;
using Wides = Buffer<Wide>;
using Reals = Buffer<double>;
/// These point into the column or literal that they came from.
using Texts = Buffer<std::string_view>;
using Positions = Buffer<std::uint32_t>;

struct Value {
  /// In order of promotion. An element that is not present holds an arbitrary value, but a flag always 0 or 1.
  std::variant<Flags, Integers, Wides, Reals, Texts> data;
  /// One for each element, or none when all are present.
  Flags states;
  /// For an array, where each event's elements start, and where the last event's end. Null for a scalar.
  std::shared_ptr<const Positions> offsets;
  /// All elements are the same.
  bool is_uniform = false;
  /// It comes from a branch that the file lacks, so reductions over it are missing.
  bool is_absent = false;
  /// Each event's last element repeats without end, as the alternative of Alt$ does.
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

/// In a list of positions, asks for a missing element.
inline constexpr std::uint32_t kNowhere = UINT32_MAX;

/// Widens some rows of a column, whose values start at `first_element`. Texts point into the column.
Value value_from(const ColumnData& column, std::size_t first_row, std::size_t rows, std::size_t first_element);
std::shared_ptr<const Positions> offsets_from(std::span<const std::uint32_t> lengths);

/// The elements at `positions`, as a scalar value that keeps `is_absent`.
Value gather(const Value& value, const Positions& positions);

/// These convert in place. Any number but zero is true.
Flags& to_flags(Value& value);
Reals& to_reals(Value& value);
/// Gives both the same type of elements, at least Integers where `as_numbers`.
void promote(Value& a, Value& b, bool as_numbers);

/// Adds the states and absence of `other`, whose shape is the same.
void inherit_states(Value& value, const Value& other);

/// Turns an endless array into its first element, as TTree::Draw does where nothing else sets the length.
Value settled(Value value);
/// A settled value as an array, a scalar counting as one element.
Value as_array(Value value);
/// Gives each empty array one missing element.
Value padded(Value value);

enum class Pairing : std::uint8_t { kToShorter, kToLonger };

/// Gives all operands one shape. Returns whether arrays had different lengths in some event.
bool align(std::span<Value* const> operands, Pairing pairing);

}  // namespace skimdex
