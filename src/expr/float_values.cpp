#include "expr/float_values.h"

#include <cmath>

#include "expr/steps.h"

namespace skimdex::expr {
namespace {

class FloatFinder {
 public:
  FloatFinder(const Expr& whole, const std::function<bool(const std::string&)>& is_float)
      : steps_(whole), is_float_(is_float) {}

  bool gives_floats(const Expr& reference) {
    const Expr& node = steps_.resolved(reference);
    if (const auto known = known_.find(&node); known != known_.end()) return known->second;
    return known_[&node] = passes_floats_on(node);
  }

 private:
  bool passes_floats_on(const Expr& node) {
    const auto is_choice = [](Op link) { return link == Op::kMinimum || link == Op::kMaximum; };
    // A small whole number, such as the -1 of `Alt$(pt[0], -1)`, has the same digits in either type.
    const auto fits = [&](const Expr& arg) {
      if (arg.op != Op::kLiteral) return gives_floats(arg);
      return std::abs(arg.number()) < 0x1p24 && std::trunc(arg.number()) == arg.number();
    };
    const auto all_fit = [&](std::span<const Expr> args) { return std::ranges::all_of(args, fits); };
    switch (node.op) {
      case Op::kColumn:
      case Op::kAbsent: return is_float_(node.text);
      case Op::kMath: return node.text == "float";
      case Op::kNegate:
      case Op::kAbs:
      case Op::kIndex:
      case Op::kMask:
      case Op::kTake:
      case Op::kEvery:
      case Op::kWhen:
      case Op::kElement:
      case Op::kSameLength:
      case Op::kMin:
      case Op::kMax:
      case Op::kMinOrZero:
      case Op::kMaxOrZero: return gives_floats(node.args[0]);
      case Op::kLoop:
        return node.links[0] != Op::kSum && node.links[0] != Op::kProduct && node.kind == Kind::kReal &&
               gives_floats(node.args[1]);
      case Op::kConcatenate:
      case Op::kAlternative: return all_fit(node.args);
      case Op::kChoose: return all_fit(std::span(node.args).subspan(1));
      case Op::kChain: return std::ranges::all_of(node.links, is_choice) && all_fit(node.args);
      default: return false;
    }
  }

  StepFinder steps_;
  const std::function<bool(const std::string&)>& is_float_;
  std::map<const Expr*, bool> known_;
};

}  // namespace

bool gives_floats(const Expr& expr, const std::function<bool(const std::string&)>& is_float) {
  return FloatFinder(expr, is_float).gives_floats(expr);
}

}  // namespace skimdex::expr
