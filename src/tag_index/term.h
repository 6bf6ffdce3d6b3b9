#pragma once

#include "tag_index/interval.h"

namespace skimdex::tag_index {

/// A test on tags, in one of the forms that the index evaluates quickly. A row either passes or fails: missing values
/// are dealt with when an expression is turned into a term.
struct Term {
  enum class Kind : std::uint8_t {
    kAll,    ///< All of `parts` pass. With no parts, every row passes.
    kAny,    ///< One of `parts` passes. With no parts, no row passes.
    kRange,  ///< The tag lies in `interval`, or equals `text`.
    kCount,  ///< The number of elements that pass `parts[0]` lies in `interval`.
    kOther,  ///< `expr` is true.
  };

  Kind kind = Kind::kAll;
  /// Whether the result is negated.
  bool inverted = false;
  std::string tag;
  Interval interval;
  std::optional<std::string> text;
  std::vector<Term> parts;
  /// The test of a kOther, and the fallback of a kCount whose arrays differ in length. It ignores `inverted`.
  std::optional<expr::Expr> expr;
  /// For kOther, whether is_formula() accepts `expr`. Inside a kCount this is always true.
  bool is_formula = false;
};

/// Converts `cut`, which must read only tags, to a term that the same rows pass.
Term term_of(const expr::Expr& cut);

/// Returns the conjunction of `parts`, with the ranges on each tag intersected.
Term all_of(std::vector<Term> parts);

}  // namespace skimdex::tag_index
