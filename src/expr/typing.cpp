#include "expr/typing.h"

#include <cmath>

#include "expr/evaluate.h"
#include "expr/functions.h"

namespace skimdex::expr {
namespace {

/// This is far enough below 2^63 that rounding in a computed bound cannot hide an overflow.
constexpr double kSafeMagnitude = 9e18;
constexpr double kMaxMagnitude = 0x1p64;
constexpr double kMaxElements = 0x1p30;

void require_integer(Kind kind, Place place, Op link, std::string_view source) {
  if (kind <= Kind::kInteger) return;
  if (link == Op::kRemainder) fail_at(source, place, "% needs integers, and this is a real; use fmod(a, b) or int(a)");
  fail_at(source, place, "bitwise operators need integers, and this is a real; for logic use &&, || and !");
}

void set_magnitude(Expr& node, double magnitude, bool is_checked) {
  node.may_overflow |= is_checked && node.kind == Kind::kInteger && magnitude > kSafeMagnitude;
  node.magnitude = std::min(magnitude, kMaxMagnitude);
}

/// Returns the kind of `expr` where a flag is acceptable. An absent or empty field has no kind, and counts as a flag.
Kind kind_as_flag(const Expr& expr) {
  const bool is_element = expr.op == Op::kIndex || expr.op == Op::kMask || expr.op == Op::kTake;
  if (is_element) return kind_as_flag(expr.args[0]);
  return expr.op == Op::kAbsent || expr.op == Op::kEmpty ? Kind::kBool : expr.kind;
}

void type_chain(Expr& node, std::string_view source) {
  node.kind = kind_as_flag(node.args[0]);
  node.magnitude = node.args[0].magnitude;
  Place left = node.args[0].place;
  for (std::size_t i = 0; i < node.links.size(); ++i) {
    const Op link = node.links[i];
    const Expr& right = node.args[i + 1];
    const bool is_bitwise = link == Op::kBitAnd || link == Op::kBitOr || link == Op::kBitXor;
    if (is_bitwise || link == Op::kRemainder || link == Op::kShiftLeft || link == Op::kShiftRight) {
      require_integer(node.kind, left, link, source);
      require_integer(right.kind, right.place, link, source);
    }
    const bool gives_real = link == Op::kDivide || link == Op::kPower;
    const Kind least = gives_real ? Kind::kReal : is_bitwise && link != Op::kBitXor ? Kind::kBool : Kind::kInteger;
    node.kind = std::max({node.kind, kind_as_flag(right), least});
    switch (link) {
      case Op::kAdd:
      case Op::kSubtract: set_magnitude(node, node.magnitude + right.magnitude, true); break;
      case Op::kMultiply: set_magnitude(node, node.magnitude * right.magnitude, true); break;
      case Op::kShiftLeft:
        set_magnitude(node, node.magnitude * std::exp2(std::min(right.magnitude, 65.0)), true);
        break;
      case Op::kQuotient: set_magnitude(node, node.magnitude, true); break;
      default: set_magnitude(node, (is_bitwise ? 2 : 1) * std::max(node.magnitude, right.magnitude), false);
    }
    left.end = right.place.end;
  }
}

/// Gives the kind kText to an absent or empty field, for when it is combined with text.
void treat_untyped_as_text(Expr& expr) {
  if (expr.op == Op::kAbsent || expr.op == Op::kEmpty) expr.kind = Kind::kText;
  if (expr.op != Op::kIndex && expr.op != Op::kMask && expr.op != Op::kTake) return;
  treat_untyped_as_text(expr.args[0]);
  expr.kind = expr.args[0].kind;
}

/// Throws unless `args` are all text or all numbers.
void require_alike(std::span<Expr> args, std::string_view source) {
  if (std::ranges::count(args, Kind::kText, &Expr::kind) > 0) std::ranges::for_each(args, treat_untyped_as_text);
  for (const Expr& arg : args) {
    if ((arg.kind == Kind::kText) == (args[0].kind == Kind::kText)) continue;
    fail_at(source, arg.place, "text and a number cannot be mixed; text goes in quotes, and numbers go without");
  }
}

void type_as_either(Expr& node, const Expr& a, const Expr& b) {
  // Next to a flag, an absent or empty field counts as a flag too, as in `Alt$(ok[0], false)`.
  const bool has_flag = a.kind == Kind::kBool || b.kind == Kind::kBool;
  node.kind = has_flag ? std::max(kind_as_flag(a), kind_as_flag(b)) : std::max(a.kind, b.kind);
  node.magnitude = std::max(a.magnitude, b.magnitude);
}

void type_membership(Expr& node, std::string_view source) {
  require_alike(node.args, source);
  const auto first = node.args.begin() + 1;
  for (const Expr& item : std::span(first, node.args.end())) {
    if (item.op != Op::kLiteral) fail_at(source, item.place, "the list after `in` holds only constants");
  }
  node.args.erase(std::remove_if(first, node.args.end(), [](const Expr& item) { return std::isnan(item.real); }),
                  node.args.end());
  std::sort(node.args.begin() + 1, node.args.end(), [](const Expr& a, const Expr& b) {
    return a.kind == Kind::kText ? a.text < b.text : a.number() < b.number();
  });
}

void type_subscript(Expr& node, std::string_view source) {
  const Expr& array = node.args[0];
  const Expr& subscript = node.args[1];
  if (node.op != Op::kMask && !may_be_array(array)) fail_at(source, array.place, "this is not an array");
  require_number(subscript, source);
  if (node.op == Op::kIndex && (subscript.is_array || (subscript.kind == Kind::kBool && may_be_array(subscript)))) {
    if (kind_as_flag(subscript) != Kind::kBool) {
      fail_at(source, subscript.place,
              "an array of numbers in brackets is a mask to RDataFrame and positions to TTree::Draw; "
              "write a[b != 0] or Take(a, b)");
    }
    node.op = Op::kMask;
  }
  if (node.op != Op::kMask && subscript.kind != Kind::kInteger) {
    fail_at(source, subscript.place, "a position must be an integer, and a mask an array");
  }
  node.is_array = node.op == Op::kMask || subscript.is_array;
  node.cpp_type = array.cpp_type;
  type_as_either(node, array, array);
}

void type_reduction(Expr& node) {
  const Expr& operand = node.args[0];
  node.is_array = false;
  switch (node.op) {
    case Op::kAny:
    case Op::kAll: node.kind = Kind::kBool; break;
    case Op::kMean:
    case Op::kFloatSum:
    case Op::kInvariantMass: node.kind = Kind::kReal; break;
    case Op::kProduct:
      node.kind = std::max(operand.kind, Kind::kInteger);
      set_magnitude(node, operand.magnitude > 1 ? kMaxMagnitude : 1, true);
      break;
    case Op::kArgMin:
    case Op::kArgMax:
    case Op::kSize:
    case Op::kLength:
      node.kind = Kind::kInteger;
      node.magnitude = kMaxElements;
      break;
    default:
      node.kind = std::max(operand.kind, Kind::kInteger);
      set_magnitude(node, operand.magnitude * (node.op == Op::kSum ? kMaxElements : 1), node.op == Op::kSum);
  }
}

bool takes_text(const Expr& node) {
  switch (node.op) {
    case Op::kCompare: return node.links[0] == Op::kEqual || node.links[0] == Op::kNotEqual;
    case Op::kIn:
    case Op::kChoose:
    case Op::kIndex:
    case Op::kMask:
    case Op::kTake:
    case Op::kEvery:
    case Op::kAlternative:
    case Op::kWhen:
    case Op::kFind:
    case Op::kConcatenate:
    case Op::kArgsort:
    case Op::kSize:
    case Op::kLength: return true;
    default: return false;
  }
}

/// Turns literal dates into Unix seconds if the comparison is by order, which text lacks, or involves a number.
void read_dates(Expr& comparison) {
  const auto is_number = [](const Expr& arg) { return arg.kind <= Kind::kReal && kind_as_flag(arg) != Kind::kBool; };
  if (takes_text(comparison) && std::ranges::none_of(comparison.args, is_number)) return;
  for (Expr& arg : comparison.args) {
    const std::optional<ClockTime> date = date_literal(arg);
    if (!date) continue;
    const Place place = arg.place;
    arg = make_real(date->unix_seconds());
    arg.place = place;
  }
}

Expr folded(Expr node, std::string_view source) {
  const auto is_literal = [](const Expr& arg) { return arg.op == Op::kLiteral; };
  if (node.is_array || !std::ranges::all_of(node.args, is_literal)) return node;
  const Value value = Evaluator(1, nullptr).value_of(node);
  if (value.state(0) == kMissing || node.kind == Kind::kText) return node;
  if (value.state(0) != kPresent) fail_at(source, node.place, "this result is too large for 64 bits");
  return literal_of(value, node);
}

}  // namespace

std::optional<ClockTime> date_literal(const Expr& expr) {
  const bool may_be_date = expr.op == Op::kLiteral && expr.kind == Kind::kText && expr.text.find('-') == 4;
  return may_be_date ? iso_time_in(expr.text) : std::nullopt;
}

bool may_be_array(const Expr& expr) {
  return expr.is_array || expr.op == Op::kAbsent || expr.op == Op::kEmpty ||
         (!is_reduction(expr.op) && expr.op != Op::kPasses &&
          std::ranges::any_of(expr.args, [](const Expr& arg) { return !arg.is_array && may_be_array(arg); }));
}

void require_readable(const Expr& expr, std::string_view source) {
  if (expr.kind != Kind::kObject) return;
  fail_at(source, expr.place,
          "only the length of '{}' can be read, with Length$; `skimdex info` says why, and lists any members",
          expr.text);
}

void require_number(const Expr& expr, std::string_view source) {
  require_readable(expr, source);
  if (expr.kind == Kind::kText)
    fail_at(source, expr.place, "this is text and no number; text takes only ==, != and `in`");
}

Expr typed(Expr node, std::string_view source) {
  if (node.op == Op::kLength && node.args[0].op == Op::kColumn && node.args[0].is_array) {
    return {.op = Op::kLengthOf,
            .kind = Kind::kInteger,
            .place = node.place,
            .magnitude = kMaxElements,
            .text = node.args[0].text};
  }
  // As in NumPy, ~ inverts the bits of an integer, and of a flag it means "not".
  if (node.op == Op::kComplement && kind_as_flag(node.args[0]) == Kind::kBool) node.op = Op::kNot;
  if (node.op == Op::kCompare) read_dates(node);
  node.kind = Kind::kBool;
  for (const Expr& arg : node.args) {
    (takes_text(node) ? require_readable : require_number)(arg, source);
    node.is_array |= arg.is_array;
    node.may_overflow |= arg.may_overflow;
  }
  switch (node.op) {
    case Op::kComplement: require_integer(node.args[0].kind, node.args[0].place, node.op, source); [[fallthrough]];
    case Op::kNegate:
    case Op::kAbs:
      node.kind = std::max(node.args[0].kind, Kind::kInteger);
      set_magnitude(node, node.args[0].magnitude + 1, node.op != Op::kAbs);
      break;
    case Op::kToInteger:
      node.kind = Kind::kInteger;
      set_magnitude(node, node.args[0].kind == Kind::kReal ? kMaxMagnitude : node.args[0].magnitude, true);
      break;
    case Op::kMath: node.kind = find_math(node.text, node.args.size())->gives_flag ? Kind::kBool : Kind::kReal; break;
    case Op::kLookup: node.kind = Kind::kReal; break;
    case Op::kPasses: node.is_array = false; break;
    case Op::kChain: type_chain(node, source); break;
    case Op::kCompare: require_alike(node.args, source); break;
    case Op::kIn: type_membership(node, source); break;
    case Op::kChoose:
      require_number(node.args[0], source);
      require_alike(std::span(node.args).subspan(1), source);
      type_as_either(node, node.args[1], node.args[2]);
      break;
    case Op::kIndex:
    case Op::kMask:
    case Op::kTake: type_subscript(node, source); break;
    case Op::kEvery: type_as_either(node, node.args[0], node.args[0]); break;
    case Op::kAlternative:
      if (node.args[1].is_array) fail_at(source, node.args[1].place, "the alternative must be one value, not an array");
      require_alike(node.args, source);
      type_as_either(node, node.args[0], node.args[1]);
      break;
    case Op::kWhen:
      require_number(node.args[1], source);
      type_as_either(node, node.args[0], node.args[0]);
      break;
    case Op::kFind:
      for (Expr& arg : node.args) {
        treat_untyped_as_text(arg);
        if (arg.kind != Kind::kText) fail_at(source, arg.place, "this must be a text");
      }
      break;
    case Op::kConcatenate:
      require_alike(node.args, source);
      node.is_array = true;
      for (const Expr& arg : node.args) {
        node.kind = std::max(node.kind, arg.kind);
        node.magnitude = std::max(node.magnitude, arg.magnitude);
      }
      break;
    case Op::kRange:
    case Op::kStarts:
    case Op::kArgsort:
      node.kind = Kind::kInteger;
      node.is_array = true;
      node.magnitude = kMaxElements;
      break;
    default:
      if (is_reduction(node.op)) type_reduction(node);
  }
  return folded(std::move(node), source);
}

}  // namespace skimdex::expr
