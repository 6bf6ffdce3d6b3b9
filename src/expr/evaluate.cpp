#include "expr/evaluate.h"

#include <array>

#include "expr/elementwise.h"
#include "expr/lookup_table.h"
#include "expr/reductions.h"
#include "expr/work_meter.h"

namespace skimdex::expr {
namespace {

Value repeated(const Expr& literal, std::size_t count) {
  Value value{.is_uniform = true};
  if (literal.kind == Kind::kBool) {
    value.data = Flags(count, literal.integer != 0 ? 1 : 0);
  } else if (literal.kind == Kind::kReal) {
    value.data = Reals(count, literal.real);
  } else if (literal.kind == Kind::kText) {
    value.data = Texts(count, literal.text);
  } else if (literal.integer <= INT64_MAX) {
    value.data = Integers(count, static_cast<std::int64_t>(literal.integer));
  } else {
    value.data = Wides(count, literal.integer);
  }
  return value;
}

}  // namespace

Value Evaluator::value_of(const Expr& expr) { return checked(collapse_endless(evaluate(expr, Empties::kKeep)), expr); }

Flags Evaluator::passing(const Expr& cut) { return std::get<Flags>(checked(passes(cut), cut).data); }

Value Evaluator::passes(const Expr& cut) {
  Value value = collapse_endless(evaluate(cut, Empties::kPad));
  value.is_absent = false;
  if (value.offsets) value = reduce(Op::kAny, std::move(value));
  std::uint8_t* __restrict flags = to_flags(value).data();
  std::uint8_t* __restrict states = value.states.data();
  for (std::size_t row = 0, rows = value.states.size(); row < rows; ++row) {
    flags[row] &= states[row] == kPresent ? 1 : 0;
    states[row] &= kFaults;
  }
  value.is_uniform &= value.states.empty();
  return value;
}

Value Evaluator::checked(Value value, const Expr& expr) {
  const std::uint8_t states = union_of(value.states);
  if ((states & kFaults & ~kOverflow) != 0) refuse_event(value, expr);
  if ((states & kOverflow) != 0) issues_.overflow = expr.place;
  return value;
}

void Evaluator::pair_up(Value& a, Value& b, const Expr& at) {
  if (align(std::array{&a, &b}, Pairing::kToShorter)) event_level_->issues_.add({.uneven_pairing = at.place});
}

std::vector<Value> Evaluator::aligned_arguments(const Expr& expr, Empties empties) {
  std::vector<Value> values;
  std::vector<Value*> operands;
  values.reserve(expr.args.size());
  operands.reserve(expr.args.size());
  for (const Expr& arg : expr.args) operands.push_back(&values.emplace_back(evaluate(arg, empties)));
  if (align(operands, Pairing::kToShorter)) event_level_->issues_.add({.uneven_pairing = expr.place});
  return values;
}

Expr literal_of(const Value& value, const Expr& node) {
  Expr literal = node.kind == Kind::kReal ? make_real(static_cast<double>(value.number(0)))
                                          : make_integer(static_cast<Wide>(value.number(0)));
  literal.kind = node.kind;
  literal.place = node.place;
  return literal;
}

Value Evaluator::leaf(const Expr& expr) {
  if (expr.op == Op::kLiteral) return repeated(expr, rows_);
  if (expr.op == Op::kSumOfWeights) return {Reals(rows_, 1), Flags(rows_, kUnknownSumOfWeights)};
  if (expr.op != Op::kAbsent && expr.op != Op::kEmpty) return load_(expr);
  static const std::array kZeros = {make_flag(false), make_integer(0), make_real(0), Expr{.kind = Kind::kText}};
  Value value = repeated(kZeros[static_cast<std::size_t>(expr.kind)], expr.is_array ? 0 : rows_);
  if (expr.kind == Kind::kBool && !expr.is_array) return value;
  value.is_absent = expr.op == Op::kAbsent;
  value.states = Flags(value.size(), kMissing);
  if (expr.is_array) value.offsets = std::make_shared<Positions>(rows_ + 1, 0);
  return value;
}

Value Evaluator::reshaping(const Expr& expr) {
  const auto scalar = [&](const Expr& arg) { return collapse_endless(evaluate(arg, Empties::kKeep)); };
  const auto array = [&](const Expr& arg) { return as_array(evaluate(arg, Empties::kKeep)); };
  switch (expr.op) {
    case Op::kLoop: return loop(expr);
    case Op::kElement: return element(expr);
    case Op::kRange: return range(scalar(expr.args[0]));
    case Op::kStarts: return starts(array(expr.args[0]));
    case Op::kArgsort: return argsort(array(expr.args[0]), expr.integer != 0);
    case Op::kSameLength: return same_length(array(expr.args[0]), scalar(expr.args[1]));
    case Op::kConcatenate: return concatenated(expr);
    case Op::kIndex:
    case Op::kTake: return subscripted(expr);
    case Op::kMask: return masked(expr);
    default: break;
  }
  if (expr.op == Op::kEvery) {
    return take_strided(evaluate(expr.args[0], Empties::kKeep), expr.args[1].integer, expr.args[2].integer);
  }
  std::vector<Value> args = aligned_arguments(expr, Empties::kKeep);
  for (Value& arg : args) arg = as_array(std::move(arg));
  if (expr.op == Op::kInvariantMass) return invariant_mass(std::move(args));
  if (expr.op == Op::kFloatSum) return sum_as_floats(std::move(args[0]));
  return reduce(expr.op, std::move(args[0]));
}

Value Evaluator::subscripted(const Expr& expr) {
  Value own_array;
  const Held array = expr.args[0].op == Op::kValueOf
                         ? array_step(expr.args[0])
                         : Held{*this, own_array = as_array(evaluate(expr.args[0], Empties::kKeep))};
  if (const Expr& subscript = expr.args[1];
      subscript.op == Op::kLiteral && subscript.kind == Kind::kInteger && &array.owner == this) {
    const auto [known, is_new] = subscripted_by_constant_.try_emplace({array.value.offsets, subscript.integer});
    if (is_new) known->second = positions_at(*array.value.offsets, leaf(subscript));
    return gather(array.value, known->second);
  }
  const std::optional<Held> held = expr.args[1].op == Op::kValueOf ? std::optional(step(expr.args[1])) : std::nullopt;
  if (!held || &held->owner != this || &array.owner != this || held->value.is_endless) {
    const Value subscripts = collapse_endless(evaluate(expr.args[1], Empties::kKeep));
    return take(array.value, subscripts, positions_at(*array.value.offsets, subscripts, rows_in(array.owner)));
  }
  const auto [known, is_new] = subscripted_.try_emplace({array.value.offsets, &held->value});
  if (is_new) known->second = positions_at(*array.value.offsets, held->value);
  return take(array.value, held->value, known->second);
}

const Value* Evaluator::own_step(const Expr& expr) {
  if (expr.op != Op::kValueOf) return nullptr;
  const Held held = step(expr);
  return &held.owner == this ? &held.value : nullptr;
}

std::optional<Value> Evaluator::from_kept_reals(const Expr& expr, Empties empties) {
  const auto is_step_of_reals = [](const Expr& arg) { return arg.op == Op::kValueOf && arg.kind == Kind::kReal; };
  if (expr.args.size() < 2 || expr.args.size() > kMaxMathArity || !std::ranges::all_of(expr.args, is_step_of_reals))
    return std::nullopt;
  std::array<const Value*, kMaxMathArity> operands{};
  for (std::size_t i = 0; i < expr.args.size(); ++i) {
    const Value* operand = operands[i] = own_step(expr.args[i]);
    if (operand == nullptr || !operand->holds<Reals>() || operand->is_endless ||
        operand->offsets != operands[0]->offsets)
      return std::nullopt;
  }
  if (empties == Empties::kPad && operands[0]->offsets) return std::nullopt;
  return apply_to_kept_reals(expr, std::span(operands).first(expr.args.size()));
}

Value Evaluator::masked(const Expr& expr) {
  const Value* mask = own_step(expr.args[1]);
  const Value* kept_array = own_step(expr.args[0]);
  Value array = kept_array == nullptr ? evaluate(expr.args[0], Empties::kKeep) : Value();
  const Value& given = kept_array == nullptr ? array : *kept_array;
  if (mask != nullptr && mask->offsets && mask->offsets == given.offsets && !mask->is_endless && !given.is_endless) {
    const auto [known, is_new] = masked_.try_emplace(mask);
    if (is_new) known->second = chosen_by(*mask);
    return keep_chosen(given, *mask, known->second);
  }
  if (kept_array != nullptr) array = *kept_array;
  Value own_mask = evaluate(expr.args[1], Empties::kKeep);
  pair_up(array, own_mask, expr);
  own_mask = as_array(std::move(own_mask));
  return keep_chosen(as_array(std::move(array)), own_mask, chosen_by(own_mask));
}

Value Evaluator::concatenated(const Expr& expr) {
  std::vector<Value> parts;
  std::vector<Offsets> shapes;
  shapes.reserve(expr.args.size());
  for (const Expr& arg : expr.args)
    shapes.push_back(parts.emplace_back(collapse_endless(evaluate(arg, Empties::kKeep))).offsets);
  const auto [known, is_new] = interleavings_.try_emplace(std::move(shapes));
  if (is_new) known->second = Interleaving::of(parts);
  return concatenate(std::move(parts), known->second);
}

Value Evaluator::alternative(const Expr& expr, Empties empties) {
  Value value = collapse_endless(evaluate(expr.args[0], Empties::kKeep));
  if (value.offsets) value = extend_with_missing(value);
  if (value.is_absent) return value;
  Value otherwise = evaluate(expr.args[1], empties);
  pair_up(value, otherwise, expr);
  return fill_missing(std::move(value), std::move(otherwise));
}

Value Evaluator::chain(const Expr& expr, Empties empties) {
  if (std::optional<Value> value = from_kept_reals(expr, empties)) return std::move(*value);
  Value left = evaluate(expr.args[0], empties);
  for (std::size_t i = 1; i < expr.args.size(); ++i) {
    if (expr.op == Op::kChain && apply_constant(expr.links[i - 1], left, expr.args[i], false)) continue;
    Value right = evaluate(expr.args[i], empties);
    pair_up(left, right, expr);
    left = expr.op == Op::kAnd ? logic(Op::kAnd, std::move(left), std::move(right))
                               : arithmetic(expr.links[i - 1], std::move(left), std::move(right));
  }
  return left;
}

Value Evaluator::comparisons(const Expr& expr, Empties empties) {
  std::optional<Value> all;
  const auto unless_literal = [&](const Expr& arg) {
    return arg.op == Op::kLiteral ? std::nullopt : std::optional(evaluate(arg, empties));
  };
  // The left operand of the next comparison, unless that is a literal.
  std::optional<Value> left = unless_literal(expr.args[0]);
  for (std::size_t i = 0; i < expr.links.size(); ++i) {
    std::optional<Value> right = unless_literal(expr.args[i + 1]);
    std::optional<Value> next_left = i + 1 < expr.links.size() ? right : std::nullopt;
    Value one;
    if (left && apply_constant(expr.links[i], *left, expr.args[i + 1], false)) {
      one = std::move(*left);
    } else if (right && apply_constant(expr.links[i], *right, expr.args[i], true)) {
      one = std::move(*right);
    } else {
      Value a = left ? std::move(*left) : leaf(expr.args[i]);
      Value b = right ? std::move(*right) : leaf(expr.args[i + 1]);
      pair_up(a, b, expr);
      one = compare(expr.links[i], std::move(a), std::move(b));
    }
    if (all) pair_up(*all, one, expr);
    all = all ? logic(Op::kAnd, std::move(*all), std::move(one)) : std::move(one);
    left = std::move(next_left);
  }
  return std::move(*all);
}

Value Evaluator::disjunction(const Expr& expr, Empties empties) {
  Value any = evaluate(expr.args[0], empties);
  for (const Expr& arg : std::span(expr.args).subspan(1)) {
    Value next = evaluate(arg, empties);
    // The result is absent only if every operand that determines its shape is absent.
    const bool alike = !any.offsets == !next.offsets;
    const bool is_absent = alike ? any.is_absent && next.is_absent : (any.offsets ? any : next).is_absent;
    align(std::array{&any, &next}, Pairing::kToLonger);
    any = logic(Op::kOr, std::move(any), std::move(next));
    any.is_absent = is_absent;
  }
  return any;
}

Value Evaluator::evaluate(const Expr& expr, Empties empties) {
  Value value = compute(expr, empties);
  if (event_level_->load_) note_work(std::max(rows_, value.size()));
  return value;
}

Value Evaluator::compute(const Expr& expr, Empties empties) {
  switch (expr.op) {
    case Op::kDefined: return evaluate(expr.args[0], empties);
    case Op::kNegate:
    case Op::kNot:
    case Op::kComplement:
    case Op::kAbs:
    case Op::kToInteger: return unary(expr.op, evaluate(expr.args[0], empties));
    case Op::kIn: return is_in_list(evaluate(expr.args[0], empties), std::span(expr.args).subspan(1));
    case Op::kCompare: return comparisons(expr, empties);
    case Op::kOr: return disjunction(expr, empties);
    case Op::kAlternative: return alternative(expr, empties);
    case Op::kAnd:
    case Op::kChain: return chain(expr, empties);
    case Op::kScope: return scope(expr, empties);
    case Op::kPasses: return passes(expr.args[0]);
    case Op::kLookup: return look_up(expr, aligned_arguments(expr, empties));
    case Op::kWhen:
    case Op::kFind: {
      std::vector<Value> args = aligned_arguments(expr, empties);
      return expr.op == Op::kWhen ? only_when(std::move(args[0]), std::move(args[1]))
                                  : contains_text(std::move(args[0]), args[1]);
    }
    case Op::kMath: {
      if (std::optional<Value> mass = mass_of_combination(expr)) return std::move(*mass);
      if (std::optional<Value> value = from_kept_reals(expr, empties)) return std::move(*value);
      const MathFunction& function = *find_math(expr.text, expr.args.size());
      if (expr.args.empty()) return {.data = Reals(rows_, function.call(nullptr))};
      return call(function, aligned_arguments(expr, empties));
    }
    case Op::kChoose: {
      std::vector<Value> args = aligned_arguments(expr, empties);
      return choose(std::move(args[0]), std::move(args[1]), std::move(args[2]));
    }
    case Op::kGuard: {
      Value value = evaluate(expr.args[0], empties);
      Value is_missing = unary(Op::kNot, evaluate(expr.args[1], empties));
      value.states = std::move(to_flags(is_missing));
      return value;
    }
    default: {
      Value value = expr.op == Op::kValueOf ? step_value(expr) : expr.args.empty() ? leaf(expr) : reshaping(expr);
      return empties == Empties::kPad ? pad_empty_arrays(std::move(value)) : std::move(value);
    }
  }
}

}  // namespace skimdex::expr
