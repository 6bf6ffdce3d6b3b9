#include "expr/float_values.h"

#include <cmath>

namespace skimdex::expr {

bool gives_floats(const Expr& expr, const std::function<bool(const std::string&)>& is_float) {
  const auto is_choice = [](Op link) { return link == Op::kMinimum || link == Op::kMaximum; };
  // A small whole number, such as the -1 of `Alt$(pt[0], -1)`, has the same digits in either type.
  const auto fits = [&](const Expr& arg) {
    if (arg.op != Op::kLiteral) return gives_floats(arg, is_float);
    return std::abs(arg.number()) < 0x1p24 && std::trunc(arg.number()) == arg.number();
  };
  const auto all_fit = [&](std::span<const Expr> args) { return std::ranges::all_of(args, fits); };
  switch (expr.op) {
    case Op::kColumn:
    case Op::kAbsent: return is_float(expr.text);
    case Op::kMath: return expr.text == "float";
    case Op::kDefined:
    case Op::kNegate:
    case Op::kAbs:
    case Op::kIndex:
    case Op::kMask:
    case Op::kTake:
    case Op::kEvery:
    case Op::kMin:
    case Op::kMax:
    case Op::kMinOrZero:
    case Op::kMaxOrZero: return gives_floats(expr.args[0], is_float);
    case Op::kAlternative: return all_fit(expr.args);
    case Op::kChoose: return all_fit(std::span(expr.args).subspan(1));
    case Op::kChain: return std::ranges::all_of(expr.links, is_choice) && all_fit(expr.args);
    default: return false;
  }
}

}  // namespace skimdex::expr
