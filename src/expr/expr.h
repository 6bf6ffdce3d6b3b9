// The tree of an expression. docs/cuts.md says what each operation means.
#pragma once

#include <cfloat>
#include <cstdint>
#include <string>
#include <vector>

#include "base/serial.h"

namespace skimdex {

/// Holds every int64 and every uint64.
using Wide = __int128_t;
inline constexpr Wide kLeastInteger = INT64_MIN;
inline constexpr Wide kGreatestInteger = UINT64_MAX;

/// Holds every int64, uint64 and double exactly, so comparisons across them are exact.
using Exact = long double;
static_assert(LDBL_MANT_DIG >= 64);

/// Keys of stored definitions hash these numbers: add at the end.
enum class Op : std::uint8_t {
  // Leaves. The parser gives names, which the binder turns into the others.
  kLiteral,
  kName,
  kQuotedName,
  kColumn,
  kLengthOf,  ///< The length of the array column `text`, without its values.
  kAbsent,    ///< A column that this file lacks.
  kEmpty,     ///< A label that this file lacks, or an array that it has with no elements at all.
  kLabel,     ///< The label `text` of the file.
  kFile,
  kEntry,
  kTag,  ///< What the index stores under the name `text`.
  // Inner nodes.
  kCall,  ///< Before binding: the function `text`, or a method such as ".size".
  kMath,  ///< The function whose canonical name is `text`.
  kNegate,
  kNot,
  kComplement,
  kAbs,
  kToInteger,
  kChain,    ///< `args` joined from the left by `links`.
  kCompare,  ///< Each neighbouring pair of `args` under one of `links`.
  kAnd,
  kOr,
  kIn,  ///< The first argument among the others, which are sorted literals.
  kChoose,
  kIndex,
  kMask,
  kTake,
  kEvery,  ///< Of the first argument, every n-th element from the k-th on; n and k are the others. Alone, `[]`.
  kAlternative,
  kDefined,  ///< The body of a --define, whose stored key is `text`.
  kGuard,    ///< The first argument where the second is true, else missing.
  // Reductions.
  kSum,
  kLength,
  kAny,
  kAll,
  kMean,
  kMin,
  kMax,
  kMinOrZero,
  kMaxOrZero,
  kInvariantMass,
  // Links.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kPower,
  kShiftLeft,
  kShiftRight,
  kBitAnd,
  kBitOr,
  kLesser,
  kGreater,
  kLess,
  kLessEqual,
  kMore,
  kMoreEqual,
  kEqual,
  kNotEqual,
};

constexpr bool is_reduction(Op op) { return op >= Op::kSum && op <= Op::kInvariantMass; }

/// In order of promotion. kObject is a collection of which only the length can be read.
enum class Kind : std::uint8_t { kBool, kInteger, kReal, kText, kObject };

/// Bytes of the expression's text, for carets.
struct Place {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  SKIMDEX_FIELDS(begin, end)
};

struct Expr {
  Op op = Op::kLiteral;
  /// Set by the parser for literals, and by the binder for all else.
  Kind kind = Kind::kBool;
  bool is_array = false;
  /// Whether an integer in this subtree could leave the range that can be held.
  bool may_overflow = false;
  bool parenthesised = false;
  Place place;
  /// A bound on an integer's absolute value.
  double magnitude = 1;
  double real = 0;
  Wide integer = 0;
  std::string text;
  std::vector<Op> links;
  std::vector<Expr> args;

  SKIMDEX_FIELDS(op, kind, is_array, may_overflow, place, real, integer, text, links, args)

  /// Of a numeric literal.
  [[nodiscard]] Exact number() const { return kind == Kind::kReal ? Exact{real} : static_cast<Exact>(integer); }
};

Expr make_flag(bool value);
Expr make_integer(Wide value);
Expr make_real(double value);

/// A node over `args` that spans their places, and is an array, or may overflow, if one of them does.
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

/// What an expression computes, without where it was typed or what other files make of its types.
std::string meaning_of(const Expr& expr);

/// `message`, then the line of `source` that holds `place`, with carets under it.
std::string with_caret(std::string_view source, Place place, std::string_view message);

/// Throws ErrorCode::kBadRequest with a caret.
template <typename... Args>
[[noreturn]] void fail_at(std::string_view source, Place place, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorCode::kBadRequest, with_caret(source, place, fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace skimdex
