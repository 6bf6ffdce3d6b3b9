#include "expr/value.h"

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

std::uint32_t length_at(const Positions& offsets, std::size_t row) { return offsets[row + 1] - offsets[row]; }

bool same_offsets(const Value& a, const std::shared_ptr<const Positions>& b) {
  return a.offsets && (a.offsets == b || *a.offsets == *b);
}

void reshape(Value& value, const std::shared_ptr<const Positions>& shape) {
  if (value.is_uniform && !value.offsets && value.states.empty() && value.size() > 0) {
    std::visit([&]<typename Elements>(Elements& all) { all = Elements(shape->back(), all[0]); }, value.data);
  } else if (!same_offsets(value, shape)) {
    Positions positions(shape->back());
    for (std::uint32_t row = 0; row + 1 < shape->size(); ++row) {
      const std::uint32_t first = value.offsets ? (*value.offsets)[row] : row;
      const std::uint32_t length = value.offsets ? length_at(*value.offsets, row) : 1;
      const std::uint32_t beyond = !value.offsets || value.is_endless ? first + length - 1 : kNowhere;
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
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    (*offsets)[row] = total;
    total += lengths[row];
  }
  if (total >= kNowhere) fail(ErrorCode::kUnsupported, "{} events hold more than 2^32 elements", lengths.size());
  (*offsets)[lengths.size()] = total;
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

Value gather(const Value& value, const Positions& positions) {
  Value result{.is_absent = value.is_absent};
  std::visit(
      [&]<typename Elements>(const Elements& from) {
        auto& to = result.data.emplace<Elements>(positions.size());
        std::transform(positions.begin(), positions.end(), to.begin(),
                       [&](std::uint32_t at) { return at == kNowhere ? typename Elements::value_type{} : from[at]; });
      },
      value.data);
  if (!value.states.empty() || std::ranges::find(positions, kNowhere) != positions.end()) {
    result.states.resize(positions.size());
    std::transform(positions.begin(), positions.end(), result.states.begin(),
                   [&](std::uint32_t at) { return at == kNowhere ? kMissing : value.state(at); });
  }
  return result;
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
