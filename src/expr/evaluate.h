#pragma once

#include <functional>
#include <optional>

#include "expr/value.h"

namespace skimdex::expr {

/// The problems that an evaluation met, each with its position in the expression's text.
struct EvaluationIssues {
  /// Arrays of different lengths were paired here.
  std::optional<Place> uneven_pairing;
  /// An integer left the range that can be held, and a result depended on it. That result is then meaningless.
  std::optional<Place> overflow;

  SKIMDEX_FIELDS(uneven_pairing, overflow)

  void add(const EvaluationIssues& more) {
    if (!uneven_pairing) uneven_pairing = more.uneven_pairing;
    if (!overflow) overflow = more.overflow;
  }
};

/// Evaluates bound expressions over one batch of events that share a schema. With a loader it calls note_work(), and so
/// may throw ErrorCode::kCancelled.
class Evaluator {
 public:
  /// Returns the batch's values for a kColumn, kLengthOf, kTag, kFile or kEntry leaf.
  using Loader = std::function<Value(const Expr& leaf)>;

  Evaluator(std::size_t rows, Loader load) : rows_(rows), load_(std::move(load)) {}

  /// Evaluates `expr` for each event. Empty arrays stay empty.
  Value value_of(const Expr& expr);
  /// Returns 1 for each event that passes `cut`, and 0 for the others.
  Flags passing(const Expr& cut);

  [[nodiscard]] const EvaluationIssues& issues() const { return issues_; }

 private:
  /// With kPad, an empty array counts as one missing element. Cuts use that everywhere but inside reductions.
  enum class Empties : std::uint8_t { kKeep, kPad };

  Value evaluate(const Expr& expr, Empties empties);
  Value compute(const Expr& expr, Empties empties);
  Value leaf(const Expr& expr);
  Value reshaping(const Expr& expr);
  Value alternative(const Expr& expr, Empties empties);
  Value comparisons(const Expr& expr, Empties empties);
  Value disjunction(const Expr& expr, Empties empties);
  std::vector<Value> aligned_arguments(const Expr& expr, Empties empties);
  void pair_up(Value& a, Value& b, const Expr& at);
  Value checked(Value value, const Expr& expr);

  std::size_t rows_;
  Loader load_;
  EvaluationIssues issues_;
};

/// Returns a literal to replace the numeric `node`. It holds the first element of `value`, which must be present.
Expr literal_of(const Value& value, const Expr& node);

}  // namespace skimdex::expr
