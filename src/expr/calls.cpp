// Turns calls of functions and methods into typed operations.
#include <array>

#include "expr/functions.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

struct Builtin {
  std::string_view name;
  std::size_t arity;
  Op op;
  /// Unless this is kLiteral, it is applied to the first two arguments, and its result replaces them.
  Op inner = Op::kLiteral;
};

constexpr auto kBuiltins = std::to_array<Builtin>({
    {"abs", 1, Op::kAbs},
    {"int", 1, Op::kToInteger},
    {"pow", 2, Op::kPower},
    {"min", 2, Op::kMinimum},
    {"max", 2, Op::kMaximum},
    {"Sum$", 1, Op::kSum},
    {"Length$", 1, Op::kLength},
    {"Min$", 1, Op::kMinOrZero},
    {"Max$", 1, Op::kMaxOrZero},
    {"MinIf$", 2, Op::kMinOrZero, Op::kMask},
    {"MaxIf$", 2, Op::kMaxOrZero, Op::kMask},
    {"Alt$", 2, Op::kAlternative},
    {"Sum", 1, Op::kSum},
    {"Any", 1, Op::kAny},
    {"All", 1, Op::kAll},
    {"Min", 1, Op::kMin},
    {"Max", 1, Op::kMax},
    {"Mean", 1, Op::kMean},
    {"Take", 2, Op::kTake},
    {"Product", 1, Op::kProduct},
    {"ArgMin", 1, Op::kArgMin},
    {"ArgMax", 1, Op::kArgMax},
    {"strstr", 2, Op::kFind},
    {"passes", 1, Op::kPasses},
    {"Where", 3, Op::kChoose},
    {"InvariantMass", 4, Op::kInvariantMass},
    {".size", 1, Op::kLength},
    {".empty", 1, Op::kNot, Op::kLength},
    {".at", 2, Op::kIndex},
    {".at", 3, Op::kAlternative, Op::kIndex},
});

bool is_rounding_function(std::string_view name) {
  return name == "floor" || name == "ceil" || name == "trunc" || name == "round" || name == "rint";
}

/// Returns `passes(cut)` as a conjunction where it can, so that the index sees each term. Terms on arrays stay
/// together, since one element must pass them all.
Expr passes_by_terms(Expr cut, Place place, std::string_view source) {
  const auto node_of = [&](Op op, std::vector<Expr> args) {
    if (op == Op::kAnd && args.size() == 1) return std::move(args[0]);
    return typed({.op = op, .place = place, .args = std::move(args)}, source);
  };
  if (cut.op != Op::kAnd) return node_of(Op::kPasses, list_of(std::move(cut)));
  std::vector<Expr> terms;
  std::vector<Expr> arrays;
  for (Expr& term : cut.args) {
    const Place own = term.place;
    term.is_array ? arrays.push_back(std::move(term)) : terms.push_back(passes_by_terms(std::move(term), own, source));
  }
  if (!arrays.empty()) terms.push_back(node_of(Op::kPasses, list_of(node_of(Op::kAnd, std::move(arrays)))));
  return node_of(Op::kAnd, std::move(terms));
}

Expr apply(const Builtin& builtin, Expr call, std::string_view source) {
  if (builtin.op == Op::kPasses) return passes_by_terms(std::move(call.args[0]), call.place, source);
  const bool is_method = builtin.name.starts_with('.');
  if (is_method && !may_be_array(call.args[0])) fail_at(source, call.args[0].place, "this is not an array");
  if (builtin.name == ".at" && call.args[1].is_array) fail_at(source, call.args[1].place, "this must be one position");
  if (builtin.op == Op::kTake && !may_be_array(call.args[1])) {
    fail_at(source, call.args[1].place, "Take needs an array of positions; for one position write a[i]");
  }
  if (builtin.inner != Op::kLiteral) {
    const auto end = call.args.begin() + std::min<std::ptrdiff_t>(2, std::ssize(call.args));
    Expr inner{.op = builtin.inner, .place = call.place};
    inner.args.assign(std::make_move_iterator(call.args.begin()), std::make_move_iterator(end));
    call.args.erase(call.args.begin() + 1, end);
    call.args[0] = typed(std::move(inner), source);
  }
  call.text.clear();
  call.op = builtin.op;
  if (is_arithmetic_link(builtin.op)) {
    call.op = Op::kChain;
    call.links = {builtin.op};
  }
  return typed(std::move(call), source);
}

}  // namespace

std::vector<Signature> plain_functions() {
  std::vector<Signature> all;
  const auto add = [&](const auto& function) {
    if (!function.name.starts_with("vector::")) all.push_back({function.name, function.arity});
  };
  std::ranges::for_each(kBuiltins, add);
  std::ranges::for_each(math_functions(), add);
  return all;
}

bool is_plain_function(std::string_view name, std::size_t arity) {
  const auto matches = [&](const Builtin& builtin) { return builtin.name == name && builtin.arity == arity; };
  return std::ranges::any_of(kBuiltins, matches) || find_math(name, arity) != nullptr;
}

Expr typed_call(Expr call, std::string_view source) {
  const std::string name = canonical_function(call.text);
  for (const Builtin& builtin : kBuiltins) {
    if (builtin.name == name && builtin.arity == call.args.size()) return apply(builtin, std::move(call), source);
  }
  if (find_math(name, call.args.size()) == nullptr) fail_at(source, call.place, "unknown function '{}'", call.text);
  if (is_rounding_function(name) && call.args[0].kind <= Kind::kInteger) {
    call.args[0].place = call.place;
    return std::move(call.args[0]);
  }
  call.op = Op::kMath;
  call.text = name;
  if (!find_math(name, call.args.size())->is_calendar_part) return typed(std::move(call), source);
  Expr whole{.op = Op::kToInteger, .place = call.place};
  whole.args.push_back(typed(std::move(call), source));
  return typed(std::move(whole), source);
}

}  // namespace skimdex::expr
