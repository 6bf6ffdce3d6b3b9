#pragma once

#include <functional>
#include <map>
#include <optional>

#include "expr/arrays.h"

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

/// Thrown if a result depends on an event that has too many combinations, or members of unequal lengths.
class UnfitEvent : public Error {
 public:
  using Error::Error;
};

/// Returns how many events an Evaluator should take at once, given the elements that the longest array has in each.
/// Loops need many, since each event is a lane; other expressions are fastest on `usual_rows`.
std::size_t rows_for_batch(const Expr& expr, std::size_t usual_rows,
                           const std::function<double(const Expr& leaf)>& elements_in_row);

/// Evaluates bound expressions over one batch of events that share a schema. With a loader it calls note_work(), and so
/// may throw ErrorCode::kCancelled. Each chunk of a loop has an Evaluator of its own, whose rows are the loop's items.
class Evaluator {
 public:
  /// Returns the batch's values for a kColumn, kLengthOf, kTag, kFile or kEntry leaf.
  using Loader = std::function<Value(const Expr& leaf)>;

  Evaluator(std::size_t rows, Loader load) : rows_(rows), load_(std::move(load)) {}
  /// Evaluates the results of a program, which must outlive it.
  Evaluator(const Expr& program, std::size_t rows, Loader load)
      : rows_(rows), load_(std::move(load)), program_(&program) {}
  /// Evaluates the program of `wider` for some of its rows, and takes over the steps that it has computed.
  Evaluator(const Evaluator& wider, Positions rows, Loader load)
      : rows_(rows.size()),
        load_(std::move(load)),
        program_(wider.program_),
        wider_(&wider),
        rows_in_wider_(std::move(rows)) {}
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator() = default;

  /// Evaluates `expr` for each event. Empty arrays stay empty.
  Value value_of(const Expr& expr);
  /// Returns 1 for each event that passes `cut`, and 0 for the others.
  Flags passing(const Expr& cut);

  /// Returns the value of one of the program's results, and keeps it. Unlike value_of(), it leaves faults in its
  /// states.
  const Value& result(const Expr& reference) { return step(reference).value; }

  [[nodiscard]] const EvaluationIssues& issues() const { return issues_; }
  EvaluationIssues take_issues() { return std::exchange(issues_, {}); }

 private:
  /// With kPad, an empty array counts as one missing element. Cuts use that everywhere but inside reductions.
  enum class Empties : std::uint8_t { kKeep, kPad };

  struct Loop;
  struct Step {
    const Expr* expr = nullptr;
    std::optional<Value> value;
  };
  /// The value of a step, in the rows of the Evaluator that has it.
  struct Held {
    Evaluator& owner;
    const Value& value;
  };

  Evaluator(Evaluator& outer, Loop& loop, std::size_t items);

  Value evaluate(const Expr& expr, Empties empties);
  Value compute(const Expr& expr, Empties empties);
  Value leaf(const Expr& expr);
  /// Returns flags that are false where `cut` is missing, and keep its faults.
  Value passes(const Expr& cut);
  Value reshaping(const Expr& expr);
  /// Returns the value of `expr` if that names a step of this Evaluator, and else null.
  const Value* own_step(const Expr& expr);
  /// Computes a chain or a function of kept steps without copying them, if all hold reals in one shape.
  std::optional<Value> from_kept_reals(const Expr& expr, Empties empties);
  Value alternative(const Expr& expr, Empties empties);
  Value chain(const Expr& expr, Empties empties);
  Value comparisons(const Expr& expr, Empties empties);
  Value disjunction(const Expr& expr, Empties empties);
  std::vector<Value> aligned_arguments(const Expr& expr, Empties empties);
  void pair_up(Value& a, Value& b, const Expr& at);
  Value checked(Value value, const Expr& expr);

  // evaluate_loops.cpp has the rest.
  Value scope(const Expr& expr, Empties empties);
  Held step(const Expr& reference);
  Step& named_step(const std::string& key);
  /// Returns the value of the program's step if a wider Evaluator has computed it.
  std::optional<Value> from_wider(const std::string& key);
  /// Returns the step's value in this Evaluator's rows.
  Value step_value(const Expr& reference);
  /// Like step(), for a step that is used as an array.
  Held array_step(const Expr& reference);
  Value loop(const Expr& expr);
  /// These run a loop of one variable, and one of several. `count` has the loop's states.
  Value loop_over_elements(const Expr& expr, Loop& loop, const Value& count);
  Value loop_over_combinations(const Expr& expr, Loop& loop, const Value& count);
  Value element(const Expr& expr);
  /// For a kElement in a loop over combinations, returns its array arranged by lanes.
  const Value& by_lanes(const Expr& element);
  Value subscripted(const Expr& expr);
  Value masked(const Expr& expr);
  Value concatenated(const Expr& expr);
  /// Computes the mass of two or three particles of a combination in one pass. Returns nothing for any other `expr`.
  std::optional<Value> mass_of_combination(const Expr& expr);
  /// Returns the row of `owner` that each row here comes from, or null if `owner` is this Evaluator.
  const Positions* rows_in(const Evaluator& owner);
  /// Returns the number of items that the loops around `row` have for its event.
  double combinations_around(std::uint32_t row);
  [[noreturn]] void refuse_event(const Value& value, const Expr& expr);

  std::size_t rows_;
  Loader load_;
  EvaluationIssues issues_;

  /// These are set only for a program.
  const Expr* program_ = nullptr;
  const Evaluator* wider_ = nullptr;
  Positions rows_in_wider_;

  Evaluator* event_level_ = this;
  /// These two are null for the Evaluator of the events.
  Evaluator* outer_ = nullptr;
  Loop* loop_ = nullptr;
  std::uint32_t depth_ = 0;
  /// The steps of the events, by their keys, which all expressions of the batch share.
  std::map<std::string, Step> named_steps_;
  std::vector<Step> steps_;
  /// The results of rows_in() for Evaluators further out than `outer_`, by their depth.
  std::map<std::uint32_t, Positions> outer_rows_;
  /// The members of a collection have the same offsets, and so are subscripted, masked and joined alike. These keep
  /// how.
  using Offsets = std::shared_ptr<const Positions>;
  std::map<std::pair<Offsets, const Value*>, Positions> subscripted_;
  std::map<std::pair<Offsets, Wide>, Positions> subscripted_by_constant_;
  std::map<const Value*, ChosenElements> masked_;
  std::map<std::vector<Offsets>, Interleaving> interleavings_;
  /// For the same reason, this keeps what from_wider() has taken of the arrays with some offsets.
  std::map<Offsets, ChosenElements> taken_from_wider_;
};

/// Returns a literal to replace the numeric `node`. It holds the first element of `value`, which must be present.
Expr literal_of(const Value& value, const Expr& node);

}  // namespace skimdex::expr
