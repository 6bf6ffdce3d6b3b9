#pragma once

#include "tag_index/interval.h"

namespace skimdex {

/// A test on tags, in the forms that the index has fast ways for. A row passes it or does not: what is missing has
/// been settled by the time that an expression is a term.
struct Term {
  enum class Sort : std::uint8_t {
    kAll,    ///< Of `parts`. With none, every row passes.
    kAny,    ///< Of `parts`. With none, no row passes.
    kRange,  ///< The tag lies in `interval`, or equals `text`.
    kCount,  ///< The number of elements that pass `parts[0]` lies in `interval`.
    kOther,  ///< `expr` is true.
  };

  Sort sort = Sort::kAll;
  /// The rows that pass are all the others.
  bool inverted = false;
  std::string tag;
  Interval interval;
  std::optional<std::string> text;
  std::vector<Term> parts;
  /// For kCount too, where its arrays turn out to differ in length. It takes no account of `inverted`.
  std::optional<Expr> expr;
  /// For kOther: see is_formula(). Within a kCount it always is.
  bool is_formula = false;
};

/// The term that a row passes when it passes `cut`, which reads only tags.
Term term_of(const Expr& cut);

/// All of `parts`, with ranges on one tag joined.
Term all_of(std::vector<Term> parts);

}  // namespace skimdex
