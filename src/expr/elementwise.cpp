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
  if (link != Op::kPower) return combine_reals(link, {a.data()}, {b.data()}, a.size(), a.data());
  combine(a, b, [](double x, double y) { return y == 2 ? x * x : std::pow(x, y); });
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
    case Op::kQuotient:
      if (y == 0) return kMissing;
      x /= y;
      break;
    case Op::kBitXor: x ^= y; break;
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
    case Op::kQuotient: return run_if(all_of_b(1, INT64_MAX), std::divides());
    case Op::kMinimum: return run_if(true, [](std::int64_t x, std::int64_t y) { return std::min(x, y); });
    case Op::kMaximum: return run_if(true, [](std::int64_t x, std::int64_t y) { return std::max(x, y); });
    case Op::kShiftRight: return run_if(all_of_b(0, 63), [](std::int64_t x, std::int64_t y) { return x >> y; });
    case Op::kBitAnd: return run_if(true, std::bit_and());
    case Op::kBitOr: return run_if(true, std::bit_or());
    default: return false;
  }
}

template <typename Elements>
Flags compare_elements(Op link, const Elements& a, const Elements& b) {
  Flags result(a.size());
  if constexpr (std::is_same_v<Elements, Reals>) {
    compare_reals(link, {a.data()}, {b.data()}, a.size(), result.data());
    return result;
  }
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

/// Sets each element of `to` to that of `from` unless its flag in `keeps` is set.
template <typename T>
void replace_unless(const Flags& keeps, Buffer<T>& to, const Buffer<T>& from) {
  const std::uint8_t* __restrict flags = keeps.data();
  const T* __restrict others = from.data();
  T* __restrict own = to.data();
  for (std::size_t i = 0, count = keeps.size(); i < count; ++i) {
    // Reading both sides first lets the compiler do without a branch.
    const std::array<T, 2> sides{others[i], own[i]};
    own[i] = sides[flags[i]];
  }
}

/// Copies each element of `other`, and its state, into `value` unless its flag in `keeps` is set.
void replace_unless(const Flags& keeps, Value& value, Value& other) {
  promote(value, other, false);
  std::visit(
      [&]<typename Elements>(Elements& elements) { replace_unless(keeps, elements, std::get<Elements>(other.data)); },
      value.data);
  value.is_uniform = false;
  if (value.states.empty() && other.states.empty()) return;
  for (Value* side : {&value, &other}) {
    if (side->states.empty()) side->states = Flags(keeps.size(), kPresent);
  }
  replace_unless(keeps, value.states, other.states);
}

/// Gives the elements of `value` for which `condition` is not present the state of `condition`.
void take_states_of_condition(Value& value, const Value& condition) {
  if (condition.states.empty()) return;
  if (value.states.empty()) value.states = Flags(value.size(), kPresent);
  std::transform(condition.states.begin(), condition.states.end(), value.states.begin(), value.states.begin(),
                 [](std::uint8_t own, std::uint8_t state) { return own == kPresent ? state : own; });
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

bool apply_constant(Op link, Value& value, const Expr& constant, bool is_constant_first) {
  if (value.holds<Integers>() && !is_constant_first && constant.op == Op::kLiteral && constant.kind == Kind::kInteger) {
    Integers& integers = std::get<Integers>(value.data);
    const auto other = static_cast<std::int64_t>(constant.integer);
    if (other != constant.integer || other < 0) return false;
    if (link == Op::kBitAnd)
      std::ranges::transform(integers, integers.begin(), [=](std::int64_t x) { return x & other; });
    if (link == Op::kShiftRight)
      std::ranges::transform(integers, integers.begin(),
                             [by = std::min<std::int64_t>(other, 63)](std::int64_t x) { return x >> by; });
    return link == Op::kBitAnd || link == Op::kShiftRight;
  }
  auto* reals = std::get_if<Reals>(&value.data);
  if (reals == nullptr || constant.op != Op::kLiteral || constant.kind > Kind::kReal || link == Op::kPower)
    return false;
  const RealOperand other{.constant = static_cast<double>(constant.number())};
  if (other.constant != constant.number()) return false;
  const RealOperand own{reals->data()};
  const auto [a, b] = is_constant_first ? std::pair(other, own) : std::pair(own, other);
  if (is_arithmetic_link(link)) {
    combine_reals(link, a, b, reals->size(), reals->data());
    return true;
  }
  Flags flags(reals->size());
  compare_reals(link, a, b, flags.size(), flags.data());
  value.data = std::move(flags);
  return true;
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
  std::uint8_t* __restrict flags = left.data();
  std::uint8_t* __restrict states = a.states.data();
  const std::uint8_t* other_flags = right.data();
  const std::uint8_t* other_states = b.states.data();
  for (std::size_t i = 0, count = left.size(); i < count; ++i) {
    // An operand decides if it has the decisive value and is present, and then these two are zero.
    const std::uint8_t first = (flags[i] ^ decisive) | states[i];
    const std::uint8_t second = (other_flags[i] ^ decisive) | other_states[i];
    const std::uint8_t is_open = std::min<std::uint8_t>(std::min(first, second), 1);
    flags[i] = decisive ^ is_open;
    states[i] = (states[i] | other_states[i]) & -is_open;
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
    const double* own = reals->data();
    apply_to_reals(op == Op::kAbs ? RealFunction::kAbs : RealFunction::kNegate, &own, reals->size(), reals->data());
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
  if (function.kernel) {
    apply_to_reals(*function.kernel, columns.data(), results.size(), results.data());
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

std::optional<Value> apply_to_kept_reals(const Expr& expr, std::span<const Value* const> operands) {
  const auto has_kernel = [](Op link) {
    return link == Op::kAdd || link == Op::kSubtract || link == Op::kMultiply || link == Op::kDivide;
  };
  const std::optional<RealFunction> function =
      expr.op == Op::kMath ? find_math(expr.text, expr.args.size())->kernel : std::nullopt;
  if (!function && (expr.op != Op::kChain || !std::ranges::all_of(expr.links, has_kernel))) return std::nullopt;
  const std::size_t count = operands[0]->size();
  Value result{Reals(count), {}, operands[0]->offsets, true};
  std::array<const double*, kMaxMathArity> columns{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    columns[i] = std::get<Reals>(operands[i]->data).data();
    inherit_states(result, *operands[i]);
  }
  double* out = std::get<Reals>(result.data).data();
  if (function) apply_to_reals(*function, columns.data(), count, out);
  for (std::size_t i = 1; !function && i < operands.size(); ++i)
    combine_reals(expr.links[i - 1], {i == 1 ? columns[0] : out}, {columns[i]}, count, out);
  return result;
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
  replace_unless(to_flags(condition), when_true, when_false);
  take_states_of_condition(when_true, condition);
  when_true.is_absent |= condition.is_absent || when_false.is_absent;
  return when_true;
}

Value only_when(Value value, Value condition) {
  const Flags& flags = to_flags(condition);
  if (value.states.empty()) value.states = Flags(flags.size(), kPresent);
  std::transform(flags.begin(), flags.end(), value.states.begin(), value.states.begin(),
                 [](std::uint8_t flag, std::uint8_t state) { return flag != 0 ? state : kMissing; });
  take_states_of_condition(value, condition);
  value.is_absent |= condition.is_absent;
  value.is_uniform = false;
  return value;
}

Value contains_text(Value text, const Value& part) {
  inherit_states(text, part);
  Flags found(text.size());
  std::ranges::transform(
      std::get<Texts>(text.data), std::get<Texts>(part.data), found.begin(),
      [](std::string_view all, std::string_view some) { return all.find(some) != std::string_view::npos; });
  text.data = std::move(found);
  return text;
}

Value fill_missing(Value value, Value alternative) {
  Flags keeps(value.size(), 1);
  std::ranges::transform(value.states, keeps.begin(), [](std::uint8_t state) { return state != kMissing; });
  replace_unless(keeps, value, alternative);
  return value;
}

}  // namespace skimdex::expr
