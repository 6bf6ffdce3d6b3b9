#include "expr/elementwise.h"

#include <array>
#include <cmath>
#include <functional>

namespace skimdex::expr {
namespace {

template <typename Elements, typename Operation>
void combine(Elements& a, const Elements& b, Operation operation) {
  std::transform(a.begin(), a.end(), b.begin(), a.begin(), operation);
}

void real_arithmetic(Op link, Reals& a, const Reals& b) {
  switch (link) {
    case Op::kAdd: return combine(a, b, std::plus());
    case Op::kSubtract: return combine(a, b, std::minus());
    case Op::kMultiply: return combine(a, b, std::multiplies());
    case Op::kDivide: return combine(a, b, std::divides());
    case Op::kMinimum: return combine(a, b, [](double x, double y) { return y < x || std::isnan(x) ? y : x; });
    case Op::kMaximum: return combine(a, b, [](double x, double y) { return y > x || std::isnan(x) ? y : x; });
    default: return combine(a, b, [](double x, double y) { return y == 2 ? x * x : std::pow(x, y); });
  }
}

/// Stores the exact result of `x link y` in `x`, and returns its state.
std::uint8_t wide_step(Op link, Wide& x, Wide y) {
  switch (link) {
    case Op::kAdd: x += y; break;
    case Op::kSubtract: x -= y; break;
    case Op::kMultiply:
      if (__builtin_mul_overflow(x, y, &x)) return kOverflow;
      break;
    case Op::kRemainder:
      if (y == 0) return kMissing;
      x %= y;
      break;
    case Op::kShiftLeft:
      if (y < 0) return kMissing;
      if (__builtin_mul_overflow(x, Wide{1} << std::min<Wide>(y, 65), &x)) return kOverflow;
      break;
    case Op::kShiftRight:
      if (y < 0) return kMissing;
      x >>= std::min<Wide>(y, 65);
      break;
    case Op::kBitAnd: x &= y; break;
    case Op::kBitOr: x |= y; break;
    case Op::kMinimum: x = std::min(x, y); break;
    default: x = std::max(x, y);
  }
  return x < kMinInteger || x > kMaxInteger ? kOverflow : kPresent;
}

/// Returns whether all elements fit in `bits` bits, not counting the sign.
bool fit_in(const Integers& elements, int bits) {
  std::uint64_t used = 0;
  for (const std::int64_t x : elements) used |= x < 0 ? ~x : x;
  return used >> bits == 0;
}

/// Computes in 64 bits. Returns false, and changes nothing, if that might be unsafe.
bool narrow_arithmetic(Op link, Integers& a, const Integers& b) {
  const auto all_of_b = [&](std::int64_t least, std::int64_t most) {
    return std::ranges::all_of(b, [&](std::int64_t y) { return y >= least && y <= most; });
  };
  const auto run_if = [&](bool is_safe, auto operation) {
    if (is_safe) combine(a, b, operation);
    return is_safe;
  };
  switch (link) {
    case Op::kAdd: return run_if(fit_in(a, 61) && fit_in(b, 61), std::plus());
    case Op::kSubtract: return run_if(fit_in(a, 61) && fit_in(b, 61), std::minus());
    case Op::kMultiply: return run_if(fit_in(a, 31) && fit_in(b, 31), std::multiplies());
    case Op::kRemainder: return run_if(all_of_b(1, INT64_MAX), std::modulus());
    case Op::kShiftRight: return run_if(all_of_b(0, 63), [](std::int64_t x, std::int64_t y) { return x >> y; });
    case Op::kBitAnd: return run_if(true, std::bit_and());
    case Op::kBitOr: return run_if(true, std::bit_or());
    default: return false;
  }
}

template <typename Elements>
Flags compare_elements(Op link, const Elements& a, const Elements& b) {
  Flags result(a.size());
  const auto run = [&](auto relation) { std::transform(a.begin(), a.end(), b.begin(), result.begin(), relation); };
  switch (link) {
    case Op::kLess: run(std::less()); break;
    case Op::kLessEqual: run(std::less_equal()); break;
    case Op::kGreater: run(std::greater()); break;
    case Op::kGreaterEqual: run(std::greater_equal()); break;
    case Op::kEqual: run(std::equal_to()); break;
    default: run(std::not_equal_to());
  }
  return result;
}

bool rounds_as_real(const Value& value) {
  return value.holds<Wides>() || (value.holds<Integers>() && !fit_in(std::get<Integers>(value.data), DBL_MANT_DIG));
}

Buffer<Exact> exact_elements(const Value& value) {
  Buffer<Exact> elements(value.size());
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = value.number(i);
  return elements;
}

Value filled_like(const Value& shape, std::int64_t element) {
  return {.data = Integers(shape.size(), element), .offsets = shape.offsets, .is_endless = shape.is_endless};
}

Value truncated(Value value) {
  const Reals reals = std::move(to_reals(value));
  auto& integers = value.data.emplace<Wides>(reals.size(), 0);
  for (std::size_t i = 0; i < reals.size(); ++i) {
    if (value.state(i) != kPresent) continue;
    if (reals[i] >= -0x1p63 && reals[i] < 0x1p64) {
      integers[i] = static_cast<Wide>(reals[i]);
    } else {
      value.mark(i, std::isnan(reals[i]) ? kMissing : kOverflow);
    }
  }
  return value;
}

/// Copies each element of `other`, and its state, into `value` if `takes_other(index)` is true.
template <typename Predicate>
void replace_where(Value& value, Value& other, Predicate takes_other) {
  promote(value, other, false);
  if (value.states.empty() && !other.states.empty()) value.states = Flags(value.size(), kPresent);
  std::visit(
      [&]<typename Elements>(Elements& elements) {
        const auto& others = std::get<Elements>(other.data);
        for (std::size_t i = 0; i < elements.size(); ++i) {
          if (!takes_other(i)) continue;
          elements[i] = others[i];
          if (!value.states.empty()) value.states[i] = other.state(i);
        }
      },
      value.data);
  value.is_uniform = false;
}

}  // namespace

Value arithmetic(Op link, Value a, Value b) {
  inherit_states(a, b);
  if (link == Op::kDivide || link == Op::kPower) to_reals(a);
  promote(a, b, link != Op::kBitAnd && link != Op::kBitOr);
  if (auto* flags = std::get_if<Flags>(&a.data)) {
    combine(*flags, to_flags(b), [&](std::uint8_t x, std::uint8_t y) { return link == Op::kBitAnd ? x & y : x | y; });
    return a;
  }
  if (auto* reals = std::get_if<Reals>(&a.data)) {
    real_arithmetic(link, *reals, to_reals(b));
    return a;
  }
  if (a.holds<Integers>() && narrow_arithmetic(link, std::get<Integers>(a.data), std::get<Integers>(b.data))) return a;
  Value wide{.data = Wides()};
  promote(a, wide, true);
  promote(a, b, true);
  auto& results = std::get<Wides>(a.data);
  const auto& rights = std::get<Wides>(b.data);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (a.state(i) == kPresent) a.mark(i, wide_step(link, results[i], rights[i]));
    if (a.state(i) != kPresent) results[i] = 0;
  }
  return a;
}

Value compare(Op link, Value a, Value b) {
  inherit_states(a, b);
  if ((a.holds<Reals>() && rounds_as_real(b)) || (b.holds<Reals>() && rounds_as_real(a))) {
    a.data = compare_elements(link, exact_elements(a), exact_elements(b));
    return a;
  }
  promote(a, b, false);
  a.data = std::visit(
      [&]<typename Elements>(const Elements& left) { return compare_elements(link, left, std::get<Elements>(b.data)); },
      a.data);
  return a;
}

Value logic(Op op, Value a, Value b) {
  Flags& left = to_flags(a);
  const Flags& right = to_flags(b);
  a.is_absent |= b.is_absent;
  a.is_uniform = false;
  if (a.states.empty() && b.states.empty()) {
    op == Op::kAnd ? combine(left, right, std::bit_and()) : combine(left, right, std::bit_or());
    return a;
  }
  if (a.states.empty()) a.states = Flags(left.size(), kPresent);
  if (b.states.empty()) b.states = Flags(left.size(), kPresent);
  const std::uint8_t decisive = op == Op::kOr ? 1 : 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    const bool decided =
        (left[i] == decisive && a.states[i] == kPresent) || (right[i] == decisive && b.states[i] == kPresent);
    left[i] = decided ? decisive : 1 - decisive;
    a.states[i] = decided ? kPresent : a.states[i] | b.states[i];
  }
  return a;
}

Value unary(Op op, Value value) {
  if (op == Op::kNot) {
    for (std::uint8_t& flag : to_flags(value)) flag ^= 1;
    return value;
  }
  if (auto* reals = std::get_if<Reals>(&value.data)) {
    if (op == Op::kToInteger) return truncated(std::move(value));
    for (double& x : *reals) x = op == Op::kAbs ? std::abs(x) : -x;
    return value;
  }
  Value left = filled_like(value, op == Op::kComplement ? -1 : 0);
  if (op != Op::kAbs)
    return arithmetic(op == Op::kToInteger ? Op::kAdd : Op::kSubtract, std::move(left), std::move(value));
  promote(value, left, true);
  if (value.holds<Integers>() && fit_in(std::get<Integers>(value.data), 62)) {
    for (std::int64_t& x : std::get<Integers>(value.data)) x = std::abs(x);
    return value;
  }
  left.data = Wides();
  promote(value, left, true);
  for (Wide& x : std::get<Wides>(value.data)) x = x < 0 ? -x : x;
  return value;
}

Value call(const MathFunction& function, std::vector<Value> args) {
  std::array<const double*, kMaxMathArity> columns{};
  for (std::size_t arg = 0; arg < args.size(); ++arg) {
    columns[arg] = to_reals(args[arg]).data();
    if (arg > 0) inherit_states(args[0], args[arg]);
  }
  Reals& results = to_reals(args[0]);
  if (function.name == "sqrt") {  // It is common, and a single instruction when inlined.
    for (double& x : results) x = std::sqrt(x);
    return std::move(args[0]);
  }
  std::array<double, kMaxMathArity> values{};
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (std::size_t arg = 0; arg < args.size(); ++arg) values[arg] = columns[arg][i];
    results[i] = function.call(values.data());
  }
  if (function.gives_flag) to_flags(args[0]);
  return std::move(args[0]);
}

Value is_in_list(Value value, std::span<const Expr> literals) {
  Flags found(value.size());
  if (const auto* texts = std::get_if<Texts>(&value.data)) {
    const auto text_of = [](const Expr& literal) { return std::string_view(literal.text); };
    for (std::size_t i = 0; i < found.size(); ++i)
      found[i] = std::ranges::binary_search(literals, (*texts)[i], {}, text_of);
  } else {
    for (std::size_t i = 0; i < found.size(); ++i) {
      const Exact number = value.number(i);
      found[i] = !std::isnan(number) && std::ranges::binary_search(literals, number, {}, &Expr::number);
    }
  }
  value.data = std::move(found);
  return value;
}

Value choose(Value condition, Value when_true, Value when_false) {
  const Flags& flags = to_flags(condition);
  replace_where(when_true, when_false, [&](std::size_t i) { return flags[i] == 0; });
  for (std::size_t i = 0; i < condition.states.size(); ++i) {
    if (condition.states[i] == kPresent) continue;
    when_true.mark(i, kMissing);
    when_true.states[i] = condition.states[i];
  }
  when_true.is_absent |= condition.is_absent || when_false.is_absent;
  return when_true;
}

Value fill_missing(Value value, Value alternative) {
  replace_where(value, alternative, [&](std::size_t i) { return value.state(i) == kMissing; });
  return value;
}

}  // namespace skimdex::expr
