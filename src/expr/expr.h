// The tree of an expression. docs/cuts.md says what each operation means.
#pragma once

#include <cfloat>
#include <cstdint>
#include <string>
#include <vector>

#include "base/column.h"

namespace skimdex::expr {

/// An integer type that holds every int64 and every uint64.
using Wide = __int128_t;
inline constexpr Wide kMinInteger = INT64_MIN;
inline constexpr Wide kMaxInteger = UINT64_MAX;

/// A real type that holds every int64, uint64 and double exactly, so comparisons between them are exact.
using Exact = long double;
static_assert(LDBL_MANT_DIG >= 64);

/// These numbers are hashed into stored keys, so never change or reuse one. Give a new operation the next free number,
/// wherever it stands, and add it to the predicates below. Never compare operations by order.
enum class Op : std::uint8_t {
  // Leaves. The parser makes literals and names; the binder and the planner turn names into the other leaves.
  kLiteral = 0,
  kName = 1,
  kQuotedName = 2,
  kColumn = 3,
  kLengthOf = 4,  ///< The length of the array column `text`, without its values.
  kAbsent = 5,    ///< A column that this file lacks.
  kEmpty = 6,     ///< A label that this file lacks, or an array that it has with no elements at all.
  kLabel = 7,     ///< The label `text` of the file.
  kFile = 8,
  kEntry = 9,
  kEntryCount = 91,
  kSumOfWeights = 93,  ///< Until a schema gives it a value. Where none is known, `text` is the error.
  kTag = 10,           ///< What the index stores under the name `text`.
  // Syntax that the binder replaces.
  kMember = 59,  ///< The member `text`, which may hold dots.
  kTuple = 60,
  kList = 61,
  kStar = 62,           ///< `*a` in a list.
  kComprehension = 63,  ///< The element, and then its kFor and kIf clauses.
  kFor = 64,            ///< A target, and what it runs over.
  kIf = 65,
  kLambda = 66,   ///< A target, and the body.
  kKeyword = 67,  ///< The argument `text=`.
  kSlice = 68,    ///< A sequence, start, stop and step. One that is left out is a kEvery without arguments.
  kIs = 69,
  kContains = 70,  ///< `a in b`, where `b` is no list of constants.
  kNode = 71,      ///< While binding, this stands for the node number `integer` of the Graph.
  // Inner nodes.
  kCall = 11,  ///< Before binding: the function `text`, or a method such as ".size".
  kMath = 12,  ///< The function whose canonical name is `text`.
  kNegate = 13,
  kNot = 14,
  kComplement = 15,
  kAbs = 16,
  kToInteger = 17,
  kChain = 18,    ///< Combines `args` from left to right with `links`.
  kCompare = 19,  ///< Compares each neighbouring pair of `args` with one of `links`.
  kAnd = 20,
  kOr = 21,
  kIn = 22,  ///< Whether the first argument equals one of the others, which are sorted literals.
  kChoose = 23,
  kIndex = 24,
  kMask = 25,
  kTake = 26,
  kEvery = 27,  ///< For arguments (array, n, k), every n-th element from index k. Without arguments, `[]`.
  kAlternative = 28,
  kDefined = 29,      ///< The body of a --define, whose stored key is `text`.
  kGuard = 30,        ///< The first argument where the second is true, else missing. Both are stored tags.
  kWhen = 72,         ///< The first argument where the second is true, else missing.
  kFind = 73,         ///< Whether the first text contains the second.
  kLookup = 94,       ///< The content of a bin. `text` holds the table; see lookup_table.h.
  kPasses = 95,       ///< Whether the event passes the argument, taken as a cut. It is never missing.
  kIfSimulated = 96,  ///< The first argument in simulated files, and the second in others. apply_labels() decides.
  // Operations that make arrays.
  kRange = 74,        ///< The integers from 0 up to the argument.
  kConcatenate = 75,  ///< The elements of all arguments. A scalar is one element.
  kStarts = 76,       ///< For each element, the sum of those before it.
  kArgsort = 77,      ///< The positions that sort an array, downwards if `integer` is 1. The sort is stable.
  kSameLength = 78,   ///< An array that must have as many elements as the second argument says. `text` names it.
  // Loops, and values that are computed once. docs/internals.md explains them.
  kScope = 79,    ///< Its steps, and then its result, which may refer to them.
  kStep = 80,     ///< A step of an event, which `text` identifies by its content.
  kValueOf = 81,  ///< The value of the event's step `text`, or else of the step that `integer` locates.
  kLoop = 82,     ///< For arguments (count, body), reduces the body's values with `links[0]`. See Variable.
  kElement = 83,  ///< The element of an array that a loop's Variable points to.
  // Reductions.
  kSum = 31,
  kLength = 32,
  kAny = 33,
  kAll = 34,
  kMean = 35,
  kMin = 36,
  kMax = 37,
  kMinOrZero = 38,
  kMaxOrZero = 39,
  kInvariantMass = 40,
  kFloatSum = 92,  ///< Adds as RDataFrame adds floats.
  kProduct = 84,
  kArgMin = 85,
  kArgMax = 86,
  kSize = 87,     ///< The number of elements. Unlike kLength, it counts missing ones.
  kCollect = 88,  ///< A loop's values, as one array.
  // Links: the binary operators in Expr::links.
  kAdd = 41,
  kSubtract = 42,
  kMultiply = 43,
  kDivide = 44,
  kRemainder = 45,
  kPower = 46,
  kShiftLeft = 47,
  kShiftRight = 48,
  kBitAnd = 49,
  kBitOr = 50,
  kBitXor = 89,
  kQuotient = 90,  ///< Divides integers as C++ does.
  kMinimum = 51,   ///< min(a, b). The smallest element of an array is kMin.
  kMaximum = 52,   ///< max(a, b). The largest element of an array is kMax.
  kLess = 53,
  kLessEqual = 54,
  kGreater = 55,
  kGreaterEqual = 56,
  kEqual = 57,
  kNotEqual = 58,
};

constexpr bool is_reduction(Op op) {
  switch (op) {
    case Op::kSum:
    case Op::kLength:
    case Op::kAny:
    case Op::kAll:
    case Op::kMean:
    case Op::kMin:
    case Op::kMax:
    case Op::kMinOrZero:
    case Op::kMaxOrZero:
    case Op::kFloatSum:
    case Op::kProduct:
    case Op::kArgMin:
    case Op::kArgMax:
    case Op::kSize:
    case Op::kInvariantMass: return true;
    default: return false;
  }
}

/// Returns whether `op` can be a link of an Op::kCompare.
constexpr bool is_comparison_link(Op op) {
  switch (op) {
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kGreater:
    case Op::kGreaterEqual:
    case Op::kEqual:
    case Op::kNotEqual: return true;
    default: return false;
  }
}

/// Returns whether `op` can be a link of an Op::kChain.
constexpr bool is_arithmetic_link(Op op) {
  switch (op) {
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply:
    case Op::kDivide:
    case Op::kRemainder:
    case Op::kPower:
    case Op::kShiftLeft:
    case Op::kShiftRight:
    case Op::kBitAnd:
    case Op::kBitOr:
    case Op::kBitXor:
    case Op::kQuotient:
    case Op::kMinimum:
    case Op::kMaximum: return true;
    default: return false;
  }
}

/// Returns whether `op` works on each element of an array as it does on a scalar.
constexpr bool is_elementwise(Op op) {
  switch (op) {
    case Op::kMath:
    case Op::kNegate:
    case Op::kNot:
    case Op::kComplement:
    case Op::kAbs:
    case Op::kToInteger:
    case Op::kChain:
    case Op::kCompare:
    case Op::kAnd:
    case Op::kOr:
    case Op::kIn:
    case Op::kChoose:
    case Op::kWhen:
    case Op::kLookup:
    case Op::kFind: return true;
    default: return false;
  }
}

/// A loop runs over the combinations of up to this many positions.
inline constexpr int kMaxArity = 8;

/// One of the positions that a loop runs over. A kElement holds its Variable in `integer`, and a kLoop its last one.
struct Variable {
  /// While binding, each loop has a number of its own. In a bound expression it is the loop's depth, from 1.
  std::uint32_t loop = 0;
  int slot = 0;

  static Variable from(Wide code) {
    return {static_cast<std::uint32_t>(code / kMaxArity), static_cast<int>(code % kMaxArity)};
  }
  [[nodiscard]] Wide code() const { return Wide{loop} * kMaxArity + slot; }
  auto operator<=>(const Variable&) const = default;
};

/// Where a kValueOf finds a step of a loop: the loop's depth, and the place among the steps of its body.
struct StepPlace {
  std::uint32_t depth = 0;
  std::uint32_t index = 0;

  static StepPlace from(Wide code) {
    return {static_cast<std::uint32_t>(code >> 32), static_cast<std::uint32_t>(code)};
  }
  [[nodiscard]] Wide code() const { return Wide{depth} << 32 | index; }
};

/// A loop's kArgMin or kArgMax gives all its positions in one integer, with this many bits for each. The first is
/// highest. They suffice for any loop within the limit on combinations.
constexpr int bits_of_position(int arity) { return 62 / arity; }

/// The type of a value, in order of promotion. The numbers are hashed into stored keys. kObject is a collection of
/// which only the length can be read.
enum class Kind : std::uint8_t { kBool, kInteger, kReal, kText, kObject };

/// A range of bytes in the expression's text, which an error message underlines.
struct Place {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  SKIMDEX_FIELDS(begin, end)
};

struct Expr {
  Op op = Op::kLiteral;
  /// The parser sets the kind of literals, and the binder that of all other nodes.
  Kind kind = Kind::kBool;
  bool is_array = false;
  /// Whether an integer in this subtree could leave the range that can be held.
  bool may_overflow = false;
  bool parenthesised = false;
  /// The type that C++ would give the value, or kOpaque if that follows from `kind`. Only RDataFrame's dialect uses it.
  Type cpp_type = Type::kOpaque;
  Place place;
  /// A bound on an integer's absolute value.
  double magnitude = 1;
  double real = 0;
  Wide integer = 0;
  std::string text;
  std::vector<Op> links;
  std::vector<Expr> args;

  SKIMDEX_FIELDS(op, kind, is_array, may_overflow, place, real, integer, text, links, args)

  /// Returns the value of a numeric literal.
  [[nodiscard]] Exact number() const { return kind == Kind::kReal ? Exact{real} : static_cast<Exact>(integer); }
};

Expr make_flag(bool value);
Expr make_integer(Wide value);
Expr make_real(double value);

/// Returns a node whose place spans those of `args`. It is an array, or may overflow, if any argument is or may.
Expr make_node(Op op, Kind kind, std::vector<Expr> args);

template <typename... Args>
std::vector<Expr> list_of(Args... args) {
  std::vector<Expr> list;
  list.reserve(sizeof...(args));
  (list.push_back(std::move(args)), ...);
  return list;
}

/// Calls `visitor` on every node, parents first.
template <typename Node, typename Visitor>
void for_each_node(Node& expr, const Visitor& visitor) {
  visitor(expr);
  for (auto& arg : expr.args) for_each_node(arg, visitor);
}

/// Returns whether an event can make `expr` fail, by too many combinations, by members of unequal lengths, or by a sum
/// of weights that is not known.
bool may_fail(const Expr& expr);

/// Serialises what `expr` computes, for hashing. Places and inferred kinds, which vary with the files, are left out.
std::string meaning_of(const Expr& expr);

/// Returns `message`, followed by the line of `source` that contains `place`, with carets under it.
std::string with_caret(std::string_view source, Place place, std::string_view message);

/// Throws ErrorCode::kBadRequest with a caret.
template <typename... Args>
[[noreturn]] void fail_at(std::string_view source, Place place, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorCode::kBadRequest, with_caret(source, place, fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace skimdex::expr
