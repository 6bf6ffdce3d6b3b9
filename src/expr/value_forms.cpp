#include "expr/value_forms.h"

#include <cmath>
#include <limits>

#include "expr/steps.h"

namespace skimdex::expr {
namespace {

using ColumnTest = std::function<bool(const std::string&)>;

/// Answers one question about the nodes of an expression, and about each step only once.
class NodeQuestion {
 public:
  using Answer = std::function<bool(const Expr& node, NodeQuestion& ask)>;

  NodeQuestion(const Expr& whole, Answer answer) : steps_(whole), answer_(std::move(answer)) {}

  bool operator()(const Expr& reference) {
    const Expr& node = steps_.resolved(reference);
    if (const auto known = known_.find(&node); known != known_.end()) return known->second;
    const bool result = answer_(node, *this);
    return known_[&node] = result;
  }

 private:
  StepFinder steps_;
  Answer answer_;
  std::map<const Expr*, bool> known_;
};

/// A small whole number, such as the -1 of `Alt$(pt[0], -1)`, has the same digits in any type that holds it.
bool is_literal_of(Type type, const Expr& literal) {
  const Exact value = literal.number();
  if (std::abs(value) >= 0x1p24 || std::trunc(value) != value) return false;
  return visit_number(type, [&]<typename T>(T) {
    return value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max();
  });
}

bool is_choosing(Op reduction) {
  return reduction == Op::kMin || reduction == Op::kMax || reduction == Op::kMinOrZero || reduction == Op::kMaxOrZero;
}

/// Returns whether every value of `expr` fits `type`. `column_fits` answers for a column.
bool stays_within(Type type, const Expr& expr, const ColumnTest& column_fits) {
  return NodeQuestion(expr, [&](const Expr& node, NodeQuestion& fits) {
    const auto is_choice = [](Op link) { return link == Op::kMinimum || link == Op::kMaximum; };
    const auto all_fit = [&](std::span<const Expr> args) {
      return std::ranges::all_of(
          args, [&](const Expr& arg) { return arg.op == Op::kLiteral ? is_literal_of(type, arg) : fits(arg); });
    };
    switch (node.op) {
      case Op::kColumn:
      case Op::kAbsent: return column_fits(node.text);
      case Op::kMath: return node.text == "float" && type == Type::kFloat;
      case Op::kNegate:
      case Op::kAbs: return is_real(type) && fits(node.args[0]);
      case Op::kIndex:
      case Op::kMask:
      case Op::kTake:
      case Op::kEvery:
      case Op::kWhen:
      case Op::kElement:
      case Op::kSameLength: return fits(node.args[0]);
      case Op::kLoop: return (is_choosing(node.links[0]) || node.links[0] == Op::kCollect) && fits(node.args[1]);
      case Op::kConcatenate:
      case Op::kAlternative: return all_fit(node.args);
      case Op::kChoose: return all_fit(std::span(node.args).subspan(1));
      case Op::kChain: return std::ranges::all_of(node.links, is_choice) && all_fit(node.args);
      default: return is_choosing(node.op) && fits(node.args[0]);
    }
  })(expr);
}

/// Returns whether the reduction of no elements is missing.
bool needs_elements(Op reduction) {
  return reduction == Op::kMean || reduction == Op::kMin || reduction == Op::kMax || reduction == Op::kArgMin ||
         reduction == Op::kArgMax;
}

/// Returns whether a chain may divide by zero, or shift by too much.
bool has_undefined_link(const Expr& chain) {
  for (std::size_t i = 0; i < chain.links.size(); ++i) {
    const Op link = chain.links[i];
    const Expr& right = chain.args[i + 1];
    const bool is_shift = link == Op::kShiftLeft || link == Op::kShiftRight;
    if (!is_shift && link != Op::kRemainder && link != Op::kQuotient) continue;
    if (right.op != Op::kLiteral || (is_shift ? right.number() < 0 || right.number() > 63 : right.number() == 0))
      return true;
  }
  return false;
}

}  // namespace

bool gives_floats(const Expr& expr, const ColumnTest& is_float) { return stays_within(Type::kFloat, expr, is_float); }

Type own_type(const Expr& expr, const std::function<Type(const std::string&)>& type_of) {
  if (expr.kind == Kind::kBool) return Type::kBool;
  if (expr.kind == Kind::kText) return Type::kText;
  std::set<Type> candidates;
  for_each_node(expr, [&](const Expr& node) {
    if (node.op == Op::kColumn) candidates.insert(type_of(node.text));
    if (node.op == Op::kMath && node.text == "float") candidates.insert(Type::kFloat);
  });
  for (const Type type : candidates) {
    const auto column_fits = [&](const std::string& name) {
      return is_number(type_of(name)) && holds_all_of(type, type_of(name));
    };
    if ((expr.kind == Kind::kReal ? is_real(type) : is_integer(type)) && stays_within(type, expr, column_fits))
      return type;
  }
  return expr.kind == Kind::kReal ? Type::kDouble : Type::kInt64;
}

bool can_be_missing(const Expr& expr, const std::function<bool(const Expr&)>& may_lack) {
  const auto is_stored = [](const Expr& node) {
    return node.op == Op::kColumn || node.op == Op::kLengthOf || node.op == Op::kLabel;
  };
  NodeQuestion may_be_absent(expr, [&](const Expr& node, NodeQuestion& ask) {
    return is_stored(node) ? may_lack(node) : std::ranges::any_of(node.args, std::ref(ask));
  });
  return NodeQuestion(expr, [&](const Expr& node, NodeQuestion& ask) {
    const auto any_argument = [&] { return std::ranges::any_of(node.args, std::ref(ask)); };
    switch (node.op) {
      case Op::kAbsent:
      case Op::kEmpty:
      case Op::kWhen:
      case Op::kToInteger: return !node.is_array || !node.args.empty();
      case Op::kPasses: return false;
      case Op::kAlternative: return ask(node.args.back());
      case Op::kMask:
      case Op::kSameLength: return ask(node.args[0]) || may_be_absent(node);
      case Op::kIndex:
      case Op::kTake: return node.integer != kIsInRange || any_argument();
      case Op::kChain: return has_undefined_link(node) || any_argument();
      case Op::kLoop:
        if (node.links[0] == Op::kCollect) return ask(node.args[1]);
        return needs_elements(node.links[0]) || ask(node.args[0]) || may_be_absent(node);
      default:
        if (is_stored(node) || is_reduction(node.op)) return needs_elements(node.op) || may_be_absent(node);
        return any_argument();
    }
  })(expr);
}

}  // namespace skimdex::expr
