#include "expr/value.h"

#include <numeric>

namespace skimdex::expr {
namespace {

template <typename To, typename From>
To converted(const From& from) {
  To to(from.size());
  std::transform(from.begin(), from.end(), to.begin(),
                 [](const auto& x) { return static_cast<typename To::value_type>(x); });
  return to;
}

/// Calls `visitor` with the elements of a value that typing has shown to be numbers.
template <typename Visitor>
void visit_numbers(const Value& value, Visitor visitor) {
  std::visit(
      [&]<typename Elements>(const Elements& elements) {
        if constexpr (std::is_same_v<Elements, Texts>) {
          fail(ErrorCode::kDamaged, "a column holds text where its schema says numbers");
        } else {
          visitor(elements);
        }
      },
      value.data);
}

template <typename To>
To& convert(Value& value) {
  if (!value.holds<To>()) visit_numbers(value, [&](const auto& from) { value.data = converted<To>(from); });
  return std::get<To>(value.data);
}

/// Where a position is kNowhere, this takes any element, which avoids a branch.
template <typename Elements>
Elements gathered(const Elements& elements, const Positions& positions, bool has_gaps) {
  if (elements.empty()) return Elements(positions.size(), {});
  Elements result(positions.size());
  const auto* __restrict from = elements.data();
  auto* __restrict to = result.data();
  const std::uint32_t* __restrict at = positions.data();
  const std::size_t count = positions.size();
  if (has_gaps) {
    const auto last = static_cast<std::uint32_t>(elements.size() - 1);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) to[i] = from[std::min(at[i], last)];
  } else {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) to[i] = from[at[i]];
  }
  return result;
}

std::uint32_t length_at(const Positions& offsets, std::size_t row) { return offsets[row + 1] - offsets[row]; }

bool same_offsets(const Value& a, const std::shared_ptr<const Positions>& b) {
  return a.offsets && (a.offsets == b || *a.offsets == *b);
}

void reshape(Value& value, const std::shared_ptr<const Positions>& shape) {
  if (value.is_uniform && !value.offsets && value.states.empty() && value.size() > 0) {
    std::visit([&]<typename Elements>(Elements& all) { all = Elements(shape->back(), all[0]); }, value.data);
  } else if (!value.offsets) {
    value = gather(value, rows_of_elements(*shape));
  } else if (!same_offsets(value, shape)) {
    Positions positions(shape->back());
    for (std::uint32_t row = 0; row + 1 < shape->size(); ++row) {
      const std::uint32_t first = (*value.offsets)[row];
      const std::uint32_t length = length_at(*value.offsets, row);
      const std::uint32_t beyond = value.is_endless ? first + length - 1 : kNowhere;
      for (std::uint32_t i = 0; i < length_at(*shape, row); ++i) {
        positions[(*shape)[row] + i] = i < length ? first + i : beyond;
      }
    }
    value = gather(value, positions);
  }
  value.offsets = shape;
}

}  // namespace

void Value::mark(std::size_t element, std::uint8_t state) {
  if (state == kPresent) return;
  if (states.empty()) states = Flags(size(), kPresent);
  states[element] |= state;
}

Exact Value::number(std::size_t element) const {
  Exact result = 0;
  visit_numbers(*this, [&](const auto& elements) { result = static_cast<Exact>(elements[element]); });
  return result;
}

std::shared_ptr<const Positions> offsets_from(std::span<const std::uint32_t> lengths) {
  auto offsets = std::make_shared<Positions>(lengths.size() + 1);
  std::uint64_t total = 0;
  std::uint32_t* out = offsets->data();
  for (const std::uint32_t length : lengths) *out++ = std::exchange(total, total + length);
  if (total > INT32_MAX) fail(ErrorCode::kUnsupported, "{} events hold more than 2^31 elements", lengths.size());
  *out = total;
  return offsets;
}

Value value_from(const ColumnData& column, std::size_t first_row, std::size_t rows, std::size_t first_element) {
  Value value;
  if (column.is_array) value.offsets = offsets_from(std::span(column.lengths).subspan(first_row, rows));
  const std::size_t elements = column.is_array ? value.offsets->back() : rows;
  if (column.type == Type::kText) {
    value.data = converted<Texts>(std::span(column.texts).subspan(first_element, elements));
    return value;
  }
  visit_number(column.type, [&]<typename T>(T) {
    const std::span<const T> values = column.values<T>().subspan(first_element, elements);
    if (column.type == Type::kBool) {
      value.data = converted<Flags>(values);
    } else if (std::is_floating_point_v<T>) {
      value.data = converted<Reals>(values);
    } else if (std::is_same_v<T, std::uint64_t> &&
               std::ranges::any_of(values, [](T x) { return static_cast<std::int64_t>(x) < 0; })) {
      value.data = converted<Wides>(values);
    } else {
      value.data = converted<Integers>(values);
    }
  });
  return value;
}

Positions rows_of_elements(const Positions& offsets) {
  // Rows are short and of many lengths, so a loop for each would mostly mispredict its end. Each row therefore writes a
  // fixed number of places, and the next one overwrites those that were too many.
  constexpr std::size_t kAtOnce = 8;
  Positions rows(offsets.back() + kAtOnce);
  std::uint32_t* __restrict out = rows.data();
  const std::uint32_t* __restrict starts = offsets.data();
  for (std::size_t row = 0, count = offsets.size() - 1; row < count; ++row) {
    std::size_t at = starts[row];
    do {
      for (std::size_t i = 0; i < kAtOnce; ++i) out[at + i] = row;
      at += kAtOnce;
    } while (at < starts[row + 1]);
  }
  rows.resize(offsets.back());
  return rows;
}

Value gather(const Value& value, const Positions& positions) {
  Value result{.is_absent = value.is_absent};
  // No position but kNowhere has its highest bit set.
  const bool has_gaps = std::accumulate(positions.begin(), positions.end(), 0U, std::bit_or()) > INT32_MAX;
  std::visit(
      [&]<typename Elements>(const Elements& elements) { result.data = gathered(elements, positions, has_gaps); },
      value.data);
  if (!value.states.empty()) result.states = gathered(value.states, positions, has_gaps);
  if (!has_gaps) return result;
  if (result.states.empty()) result.states = Flags(positions.size(), kPresent);
  std::transform(positions.begin(), positions.end(), result.states.begin(), result.states.begin(),
                 [](std::uint32_t at, std::uint8_t state) { return at == kNowhere ? kMissing : state; });
  return result;
}

ChosenElements ChosenElements::of(const Positions& offsets, const Positions& rows) {
  Positions lengths(rows.size());
  std::ranges::transform(rows, lengths.begin(),
                         [&](std::uint32_t row) { return row == kNowhere ? 0 : length_at(offsets, row); });
  ChosenElements chosen{offsets_from(lengths)};
  // Each row writes a fixed number of places, for the reason that rows_of_elements() gives.
  constexpr std::uint32_t kAtOnce = 8;
  chosen.elements.resize(chosen.offsets->back() + kAtOnce);
  std::uint32_t* __restrict out = chosen.elements.data();
  for (std::size_t i = 0; i < rows.size(); out += lengths[i++]) {
    const std::uint32_t first = rows[i] == kNowhere ? 0 : offsets[rows[i]];
    std::uint32_t done = 0;
    do {
      for (std::uint32_t k = 0; k < kAtOnce; ++k) out[std::size_t{done} + k] = first + done + k;
      done += kAtOnce;
    } while (done < lengths[i]);
  }
  chosen.elements.resize(chosen.offsets->back());
  return chosen;
}

Value ChosenElements::taken_from(const Value& array) const {
  Value result = gather(array, elements);
  result.offsets = offsets;
  return result;
}

Value take_rows(const Value& value, const Positions& rows) {
  return value.offsets ? ChosenElements::of(*value.offsets, rows).taken_from(value) : gather(value, rows);
}

void append_elements(Value& value, Value more) {
  value.is_absent |= more.is_absent;
  value.is_uniform = false;
  if (value.size() == 0 && more.holds<Texts>()) value.data = Texts();
  if (more.size() == 0) return;
  promote(value, more, false);
  if (!value.states.empty() || !more.states.empty()) {
    if (value.states.empty()) value.states = Flags(value.size(), kPresent);
    value.states.append(more.states.empty() ? Flags(more.size(), kPresent) : more.states);
  }
  std::visit([&]<typename Elements>(Elements& all) { all.append(std::get<Elements>(more.data)); }, value.data);
}

Flags& to_flags(Value& value) {
  if (!value.holds<Flags>()) {
    Flags flags(value.size());
    visit_numbers(value, [&](const auto& from) {
      std::transform(from.begin(), from.end(), flags.begin(), [](auto x) { return x != 0; });
    });
    value.data = std::move(flags);
  }
  return std::get<Flags>(value.data);
}

Reals& to_reals(Value& value) { return convert<Reals>(value); }

void promote(Value& a, Value& b, bool as_numbers) {
  const auto both_to = [&]<typename To>(const To&) {
    convert<To>(a);
    convert<To>(b);
  };
  if (a.holds<Texts>() && b.holds<Texts>()) return;
  if (a.holds<Reals>() || b.holds<Reals>()) {
    both_to(Reals());
  } else if (a.holds<Wides>() || b.holds<Wides>()) {
    both_to(Wides());
  } else if (as_numbers || !a.holds<Flags>() || !b.holds<Flags>()) {
    both_to(Integers());
  }
}

void inherit_states(Value& value, const Value& other) {
  value.is_absent |= other.is_absent;
  value.is_uniform &= other.is_uniform;
  if (other.states.empty()) return;
  if (value.states.empty()) {
    value.states = other.states;
  } else {
    std::transform(other.states.begin(), other.states.end(), value.states.begin(), value.states.begin(), std::bit_or());
  }
}

Value collapse_endless(Value value) {
  if (!value.is_endless) return value;
  Positions firsts = *value.offsets;
  firsts.resize(firsts.size() - 1);
  return gather(value, firsts);
}

Value as_array(Value value) {
  value = collapse_endless(std::move(value));
  if (!value.offsets) value.offsets = offsets_from(Positions(value.size(), 1));
  return value;
}

Value pad_empty_arrays(Value value) {
  if (!value.offsets || std::adjacent_find(value.offsets->begin(), value.offsets->end()) == value.offsets->end()) {
    return value;
  }
  Positions lengths(value.offsets->size() - 1);
  for (std::size_t row = 0; row < lengths.size(); ++row) lengths[row] = std::max(length_at(*value.offsets, row), 1U);
  reshape(value, offsets_from(lengths));
  return value;
}

bool align(std::span<Value* const> operands, Pairing pairing) {
  const bool has_finite = std::ranges::any_of(operands, [](const Value* x) { return x->offsets && !x->is_endless; });
  const bool to_longer = pairing == Pairing::kToLonger || !has_finite;
  std::shared_ptr<const Positions> shape;
  bool differ = false;
  bool any_absent = false;
  for (const Value* operand : operands) {
    any_absent |= operand->is_absent;
    if (!operand->offsets || (has_finite && operand->is_endless)) continue;
    if (!shape) shape = operand->offsets;
    if (same_offsets(*operand, shape)) continue;
    differ = true;
    Positions lengths(shape->size() - 1);
    for (std::size_t row = 0; row < lengths.size(); ++row) {
      const auto [shorter, longer] = std::minmax({length_at(*shape, row), length_at(*operand->offsets, row)});
      lengths[row] = to_longer ? longer : shorter;
    }
    shape = offsets_from(lengths);
  }
  if (!shape) return false;
  for (Value* operand : operands) {
    reshape(*operand, shape);
    operand->is_endless = !has_finite;
  }
  return differ && !to_longer && !any_absent;
}

}  // namespace skimdex::expr
