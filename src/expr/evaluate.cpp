#include "expr/evaluate.h"

#include <array>

#include "expr/arrays.h"
#include "expr/elementwise.h"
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

Flags Evaluator::passing(const Expr& cut) {
  Value value = collapse_endless(evaluate(cut, Empties::kPad));
  value.is_absent = false;
  if (value.offsets) value = reduce(Op::kAny, std::move(value));
  value = checked(std::move(value), cut);
  Flags& flags = to_flags(value);
  for (std::size_t row = 0; row < value.states.size(); ++row) flags[row] &= value.states[row] == kPresent ? 1 : 0;
  return std::move(flags);
}

Value Evaluator::checked(Value value, const Expr& expr) {
  if (std::ranges::any_of(value.states, [](std::uint8_t state) { return state >= kOverflow; })) {
    issues_.overflow = expr.place;
  }
  return value;
}

void Evaluator::pair_up(Value& a, Value& b, const Expr& at) {
  if (align(std::array{&a, &b}, Pairing::kToShorter)) issues_.add({.uneven_pairing = at.place});
}

std::vector<Value> Evaluator::aligned_arguments(const Expr& expr, Empties empties) {
  std::vector<Value> values;
  std::vector<Value*> operands;
  values.reserve(expr.args.size());
  operands.reserve(expr.args.size());
  for (const Expr& arg : expr.args) operands.push_back(&values.emplace_back(evaluate(arg, empties)));
  if (align(operands, Pairing::kToShorter)) issues_.add({.uneven_pairing = expr.place});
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
  if (expr.op == Op::kIndex || expr.op == Op::kTake) {
    return take(as_array(evaluate(expr.args[0], Empties::kKeep)),
                collapse_endless(evaluate(expr.args[1], Empties::kKeep)));
  }
  if (expr.op == Op::kEvery) {
    return take_strided(evaluate(expr.args[0], Empties::kKeep), expr.args[1].integer, expr.args[2].integer);
  }
  std::vector<Value> args = aligned_arguments(expr, Empties::kKeep);
  for (Value& arg : args) arg = as_array(std::move(arg));
  if (expr.op == Op::kMask) return keep_where(args[0], std::move(args[1]));
  if (expr.op == Op::kInvariantMass) return invariant_mass(std::move(args));
  return reduce(expr.op, std::move(args[0]));
}

Value Evaluator::alternative(const Expr& expr, Empties empties) {
  Value value = collapse_endless(evaluate(expr.args[0], Empties::kKeep));
  if (value.offsets) value = extend_with_missing(value);
  if (value.is_absent) return value;
  Value otherwise = evaluate(expr.args[1], empties);
  pair_up(value, otherwise, expr);
  return fill_missing(std::move(value), std::move(otherwise));
}

Value Evaluator::comparisons(const Expr& expr, Empties empties) {
  std::optional<Value> all;
  Value left = evaluate(expr.args[0], empties);
  for (std::size_t i = 0; i < expr.links.size(); ++i) {
    Value right = evaluate(expr.args[i + 1], empties);
    Value next_left = i + 1 < expr.links.size() ? right : Value();
    pair_up(left, right, expr);
    Value one = compare(expr.links[i], std::move(left), std::move(right));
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
  if (load_) note_work(std::max(rows_, value.size()));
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
    case Op::kChain: {
      Value left = evaluate(expr.args[0], empties);
      for (std::size_t i = 1; i < expr.args.size(); ++i) {
        Value right = evaluate(expr.args[i], empties);
        pair_up(left, right, expr);
        left = expr.op == Op::kAnd ? logic(Op::kAnd, std::move(left), std::move(right))
                                   : arithmetic(expr.links[i - 1], std::move(left), std::move(right));
      }
      return left;
    }
    case Op::kMath: {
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
      Value value = expr.args.empty() ? leaf(expr) : reshaping(expr);
      return empties == Empties::kPad ? pad_empty_arrays(std::move(value)) : std::move(value);
    }
  }
}

}  // namespace skimdex::expr
