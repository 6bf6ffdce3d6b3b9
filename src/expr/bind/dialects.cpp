// The part of TreeBinder that gives operations the meanings that TTree::Draw or RDataFrame give them.
#include <array>
#include <cmath>

#include "expr/bind/tree_binder.h"
#include "expr/functions.h"
#include "expr/typing.h"

namespace skimdex::expr {
namespace {

/// What TTree::Draw makes of a function that is called by its bare name, and for which arguments that differs.
struct GuardedFunction {
  std::string_view name;
  std::string_view formula;
  double least;
  double greatest;
};

constexpr double kLeastPositive = std::numeric_limits<double>::denorm_min();
constexpr auto kGuardedFunctions = std::to_array<GuardedFunction>({
    {"sqrt", "sqrt(abs(a))", 0, HUGE_VAL},
    {"log", "a > 0 ? log(a) : 0", kLeastPositive, HUGE_VAL},
    {"log10", "a > 0 ? log10(a) : 0", kLeastPositive, HUGE_VAL},
    {"acos", "abs(a) > 1 ? 0 : acos(a)", -1, 1},
    {"asin", "abs(a) > 1 ? 0 : asin(a)", -1, 1},
    {"acosh", "a < 1 ? 0 : acosh(a)", 1, HUGE_VAL},
    {"atanh", "abs(a) > 1 ? 0 : atanh(a)", -1, 1},
    {"exp", "a < -700 ? 0 : exp(a > 700 ? 700 : a)", -700, 700},
});

const GuardedFunction* guarded_function(const Expr& node) {
  const auto* found = std::ranges::find(kGuardedFunctions, node.text, &GuardedFunction::name);
  return node.op == Op::kCall && node.args.size() == 1 && found != kGuardedFunctions.end() ? found : nullptr;
}

Expr typed_node(Expr node, std::string_view source) {
  return node.op == Op::kCall ? typed_call(std::move(node), source) : typed(std::move(node), source);
}

/// Types a chain or a comparison link by link, from the left, with `step(left, link, right)`.
template <typename Step>
Expr link_by_link(Expr node, const Step& step) {
  Expr left = std::move(node.args[0]);
  for (std::size_t i = 0; i < node.links.size(); ++i)
    left = step(std::move(left), node.links[i], std::move(node.args[i + 1]));
  left.place = node.place;
  return left;
}

bool is_integer_link(Op link) {
  return link == Op::kRemainder || link == Op::kBitAnd || link == Op::kBitOr || link == Op::kShiftLeft ||
         link == Op::kShiftRight;
}

Type cpp_type_of(const Expr& value) {
  if (is_number(value.cpp_type)) return value.cpp_type;
  if (value.kind == Kind::kInteger)
    return value.op == Op::kLiteral && value.magnitude <= INT32_MAX ? Type::kInt32 : Type::kInt64;
  return value.kind == Kind::kBool ? Type::kBool : Type::kDouble;
}

/// Applies C++'s usual arithmetic conversions, which follow the order of Type.
Type common_type(std::span<const Expr> operands) {
  Type type = Type::kInt32;
  for (const Expr& operand : operands) type = std::max(type, cpp_type_of(operand));
  return type;
}

/// Converts a number as C++ does. With `is_result`, its own type says nothing of its range.
Expr converted_to(Graph& graph, Type type, Expr value, bool is_result) {
  const Type own = cpp_type_of(value);
  const bool is_unsigned = own == Type::kBool || own == Type::kUInt8 || own == Type::kUInt16 || own == Type::kUInt32;
  if (!is_result && (own == type || (is_unsigned && is_integer(type)))) return value;
  if (type == Type::kFloat && (is_result || value.magnitude > 0x1p24)) value = graph.formula("float(a)", {value});
  if (type == Type::kDouble && !is_result && value.magnitude > 0x1p53) value = graph.formula("double(a)", {value});
  if (type == Type::kUInt32 || type == Type::kUInt64)
    value = graph.link(Op::kBitAnd, value, make_integer(type == Type::kUInt32 ? UINT32_MAX : kMaxInteger));
  value.cpp_type = type;
  return value;
}

}  // namespace

Expr TreeBinder::typed_in_dialect(Expr node) {
  if (doubts_ != nullptr) note_doubts(node);
  const bool has_only_numbers = std::ranges::all_of(node.args, [](const Expr& arg) { return arg.kind <= Kind::kReal; });
  if (dialect_ == Dialect::kOwn || node.op == Op::kLookup ||
      (!has_only_numbers && node.op != Op::kIndex && node.op != Op::kCall))
    return typed_node(std::move(node), source_);
  return dialect_ == Dialect::kDraw ? as_in_draw(std::move(node)) : as_in_cpp(std::move(node));
}

Expr TreeBinder::as_in_draw(Expr node) {
  if (const GuardedFunction* function = guarded_function(node)) return graph_.formula(function->formula, node.args);
  const auto as_double = [&](const Expr& value) {
    return value.kind == Kind::kInteger && value.magnitude > 0x1p53 ? graph_.formula("double(a)", {value}) : value;
  };
  const auto may_lack = [&](const Expr& arg) { return arg.is_array || graph_.may_be_missing(graph_.share(arg)); };
  // It drops an event or an element for which any operand is missing, even one that decides nothing.
  const bool is_top = node.place.begin == top_conjunction_.begin && node.place.end == top_conjunction_.end;
  switch (node.op) {
    case Op::kChain:
    case Op::kCompare:
      return link_by_link(std::move(node), [&](const Expr& a, Op link, const Expr& b) {
        const auto as_integer = [&](const Expr& value) {
          return value.kind == Kind::kReal ? graph_.make(Op::kToInteger, {value}) : value;
        };
        if (is_integer_link(link)) return graph_.link(link, as_integer(a), as_integer(b));
        // The first branch is 0, or missing if the dividend is.
        if (link == Op::kDivide && (b.op != Op::kLiteral || b.number() == 0))
          return graph_.formula("b == 0 ? a * 0 == 2 : a / b", {a, b});
        return graph_.link(link, as_double(a), as_double(b));
      });
    case Op::kAnd:
    case Op::kOr:
      if (is_top || std::ranges::none_of(node.args, may_lack)) break;
      for (Expr& arg : node.args) arg = graph_.link(Op::kNotEqual, arg, make_integer(0));
      node.links.resize(node.args.size() - 1, node.op == Op::kAnd ? Op::kBitAnd : Op::kBitOr);
      node.op = Op::kChain;
      break;
    case Op::kChoose:
      if (std::ranges::none_of(node.args, may_lack)) break;
      // The first test is never true, and is missing if either side is.
      return graph_.formula("(b == c) == 2 ? 0 : a ? b : c", node.args);
    case Op::kIndex:
      if (node.args[1].kind <= Kind::kReal && node.args[1].kind != Kind::kInteger)
        node.args[1] = graph_.make(Op::kToInteger, {node.args[1]});
      if (node.args[1].is_array) node.op = Op::kTake;
      break;
    default: break;
  }
  return typed_node(std::move(node), source_);
}

Expr TreeBinder::as_in_cpp(Expr node) {
  if (node.op == Op::kChain || node.op == Op::kCompare) {
    return link_by_link(std::move(node), [&](Expr a, Op link, Expr b) {
      const bool is_shift = link == Op::kShiftLeft || link == Op::kShiftRight;
      const Type type = link == Op::kPower ? Type::kDouble
                        : is_shift         ? common_type({&a, 1})
                                           : common_type(std::array{a, b});
      Expr result = graph_.link(link == Op::kDivide && is_integer(type) ? Op::kQuotient : link,
                                converted_to(graph_, type, std::move(a), false),
                                is_shift ? std::move(b) : converted_to(graph_, type, std::move(b), false));
      return is_comparison_link(link) ? result : converted_to(graph_, type, std::move(result), true);
    });
  }
  if (node.op == Op::kIndex && node.args[1].is_array && node.args[1].kind != Kind::kBool)
    node.args[1] = graph_.link(Op::kNotEqual, node.args[1], make_integer(0));
  if (node.op == Op::kComplement && node.args[0].kind == Kind::kBool)
    node.args[0] = graph_.make(Op::kToInteger, {node.args[0]});
  const std::string function = node.op == Op::kCall ? canonical_function(node.text) : "";
  const bool is_of_tmath = node.text.starts_with("TMath::");
  const Type first = node.args.empty() ? Type::kDouble : cpp_type_of(node.args[0]);
  const bool has_only_floats =
      std::ranges::all_of(node.args, [](const Expr& arg) { return cpp_type_of(arg) == Type::kFloat; });
  const Type common = common_type(node.op == Op::kChoose ? std::span(node.args).subspan(1) : node.args);
  if (function == "Sum" && has_only_floats)
    node = {.op = Op::kFloatSum, .place = node.place, .args = std::move(node.args)};
  Expr result = typed_node(std::move(node), source_);
  if (function == "ArgMin" || function == "ArgMax") result = graph_.formula("Alt$(a, 0)", {result});
  if (result.kind != Kind::kInteger && result.kind != Kind::kReal) return result;
  if (function == ".size" || function.starts_with("Arg")) {
    result.cpp_type = Type::kUInt64;
  } else if (function == "int" || function == "float" || function == "double" || function == "Mean") {
    result.cpp_type = function == "int" ? Type::kInt32 : function == "float" ? Type::kFloat : Type::kDouble;
  } else if (result.op == Op::kIndex || result.op == Op::kMask || result.op == Op::kTake || function == ".at") {
    result.cpp_type = first;
  } else if (result.op == Op::kMath || function == "pow" || result.op == Op::kInvariantMass) {
    return converted_to(graph_, has_only_floats && !is_of_tmath ? Type::kFloat : Type::kDouble, std::move(result),
                        true);
  } else if (result.op == Op::kNegate || result.op == Op::kComplement || result.op == Op::kChoose) {
    return converted_to(graph_, common, std::move(result), is_integer(common));
  } else {
    result.cpp_type = result.kind == Kind::kReal ? std::max(common, Type::kFloat) : std::min(common, Type::kUInt64);
  }
  return result;
}

void TreeBinder::note_doubts(const Expr& node) {
  const auto if_outside = [&](const Expr& operand, double least, double greatest, std::string text) {
    if (operand.op == Op::kColumn) doubts_->push_back({node.place, std::move(text), operand.text, least, greatest});
  };
  if (const GuardedFunction* function = guarded_function(node))
    if_outside(node.args[0], function->least, function->greatest,
               fmt::format("TTree::Draw has another {} for some values of this column", function->name));
  if (node.op != Op::kChain) return;
  bool is_left_integer = node.args[0].kind <= Kind::kInteger;
  for (std::size_t i = 0; i < node.links.size(); ++i) {
    const Op link = node.links[i];
    const Expr& right = node.args[i + 1];
    is_left_integer &= right.kind <= Kind::kInteger;
    if (link == Op::kDivide && is_left_integer)
      doubts_->push_back({node.place, "RDataFrame would divide these integers with no remainder"});
    if (link == Op::kDivide) if_outside(right, 0, 0, "TTree::Draw takes x/0 for 0, and this divisor can be 0");
    if (link == Op::kRemainder && i + 1 < node.links.size() && node.links[i + 1] != Op::kRemainder)
      doubts_->push_back({node.place, "TTree::Draw would take % last"});
    if (link == Op::kPower && right.op == Op::kChain && right.links[0] == Op::kPower &&
        source_[right.place.begin] != '(')
      doubts_->push_back({node.place, "TTree::Draw would group these powers from the left"});
    is_left_integer &= link != Op::kDivide;
  }
}

}  // namespace skimdex::expr
