// The part of Evaluator that runs loops, and keeps the values of steps.
#include <fmt/ranges.h>

#include "expr/combination_totals.h"
#include "expr/element_schedule.h"
#include "expr/evaluate.h"
#include "expr/nearest_mass.h"
#include "expr/program.h"
#include "expr/reductions.h"
#include "expr/work_meter.h"

namespace skimdex::expr {
namespace {

/// The arrays of a batch should stay in the CPU's second cache. Triples are so many that they gain more from long runs.
constexpr double kElementsInBatch = 8192;
constexpr double kElementsInBatchOfTriples = 65'536;

/// glibc returns freed memory to the kernel unless it has seen a large block freed. Each batch would then pay for new
/// pages, which takes as long as its work.
void keep_freed_pages() {
  static const bool kIsDone = [] {
    void* volatile block = std::malloc(16 << 20);
    std::free(block);
    return true;
  }();
  std::ignore = kIsDone;
}

/// Returns whether `expr` is the mass of the sum of two or three of a loop's elements, each of them at one position.
bool is_mass_of_elements(const Expr& expr) {
  if (expr.op != Op::kMath || expr.text != "vector::mass") return false;
  const std::vector<Expr>& model = expr.args[0].args;
  return model.size() <= 3 && std::ranges::all_of(expr.args, [&](const Expr& sum) {
           return sum.op == Op::kChain && std::ranges::count(sum.links, Op::kAdd) == std::ssize(sum.links) &&
                  std::ranges::equal(sum.args, model, [](const Expr& a, const Expr& b) {
                    return a.op == Op::kElement && a.integer == b.integer;
                  });
         });
}

/// If `loop` finds the combination whose mass is nearest to a constant, returns that mass and the constant.
std::optional<std::pair<const Expr*, double>> nearest_mass_in(const Expr& loop) {
  const Expr& body = loop.args[1];
  if (loop.links[0] != Op::kArgMin || body.op != Op::kAbs || body.args[0].links != std::vector{Op::kSubtract})
    return std::nullopt;
  const std::vector<Expr>& sides = body.args[0].args;
  const Expr& mass = sides[sides[0].op == Op::kLiteral ? 1 : 0];
  const Expr& constant = sides[sides[0].op == Op::kLiteral ? 0 : 1];
  if (constant.op != Op::kLiteral || !is_mass_of_elements(mass)) return std::nullopt;
  for (const Expr& sum : mass.args) {
    if (std::ssize(sum.args) != Variable::from(loop.integer).slot + 1) return std::nullopt;
    for (int slot = 0; const Expr& term : sum.args) {
      if (Variable::from(term.integer).slot != slot++ || meaning_of(term.args[0]) != meaning_of(sum.args[0].args[0]))
        return std::nullopt;
    }
  }
  return std::pair(&mass, static_cast<double>(constant.number()));
}

bool holds_only_reals(const Value& value) {
  return value.holds<Reals>() && union_of(value.states) == kPresent && !value.is_absent;
}

Value nearest_masses(const NearestMassSearch& search, std::span<const std::uint32_t> rows) {
  Integers codes(search.offsets->size() - 1, -1);
  while (!rows.empty()) {
    // Large events go a few at a time, so that the work can be cancelled.
    const double most = combinations_of((*search.offsets)[rows[0] + 1] - (*search.offsets)[rows[0]], search.arity);
    const std::size_t count = std::min<std::size_t>(most > 1e5 ? 8 : 256, rows.size());
    find_nearest_masses(search, rows.first(count), codes.data());
    note_work(static_cast<std::size_t>(most) * count);
    rows = rows.subspan(count);
  }
  Flags states(codes.size());
  std::ranges::transform(codes, states.begin(), [](std::int64_t code) { return code < 0 ? kMissing : kPresent; });
  return {std::move(codes), std::move(states)};
}

/// Adds the states of a loop's counts to its result. A row whose count is missing has no result, or an empty list.
Value finished(Value result, const Value& counts) {
  result.is_absent |= counts.is_absent;
  if (!result.offsets) {
    inherit_states(result, counts);
    for (std::size_t row = 0; result.is_absent && row < counts.size(); ++row) result.mark(row, kMissing);
    return result;
  }
  if ((union_of(counts.states) & kFaults) == 0) return result;
  // An array carries a fault in an element of its own.
  Positions lengths(counts.size());
  std::ranges::transform(counts.states, lengths.begin(),
                         [](std::uint8_t state) { return (state & kFaults) != 0 ? 1 : 0; });
  std::vector<Value> parts{result, gather(result, Positions(std::reduce(lengths.begin(), lengths.end()), kNowhere))};
  parts[1].offsets = offsets_from(lengths);
  std::ranges::copy_if(counts.states, parts[1].states.begin(),
                       [](std::uint8_t state) { return (state & kFaults) != 0; });
  const Interleaving interleaving = Interleaving::of(parts);
  return concatenate(std::move(parts), interleaving);
}

}  // namespace

std::size_t rows_for_batch(const Expr& expr, std::size_t usual_rows,
                           const std::function<double(const Expr&)>& elements_in_row) {
  bool has_steps = false;
  bool has_triples = false;
  for_each_node(expr, [&](const Expr& node) {
    has_steps |= node.op == Op::kScope;
    has_triples |= node.op == Op::kLoop && Variable::from(node.integer).slot > 1 && !nearest_mass_in(node);
  });
  if (!has_steps) return usual_rows;
  keep_freed_pages();
  double most = 2;
  for_each_node(expr, [&](const Expr& node) {
    if (node.is_array && (node.op == Op::kColumn || node.op == Op::kTag)) most = std::max(most, elements_in_row(node));
  });
  return static_cast<std::size_t>(std::max((has_triples ? kElementsInBatchOfTriples : kElementsInBatch) / most, 64.0));
}

struct Evaluator::Loop {
  Positions counts;
  int arity = 1;
  /// No event has more items than this in the loop, together with those around it.
  double most_combinations = 1;
  /// The counts as they were computed. An outermost loop's also get the fault of any loop inside it.
  Value* count = nullptr;
  /// One of these two is set.
  std::optional<ElementSchedule> elements;
  std::optional<CombinationSchedule> combinations;
  /// The results of Evaluator::by_lanes(), which hold for all chunks.
  std::map<const Expr*, const Value*> arranged;

  const Positions& rows_of_items() { return elements ? elements->rows_of_items() : combinations->rows_of_items(); }
};

Evaluator::Evaluator(Evaluator& outer, Loop& loop, std::size_t items)
    : rows_(items), event_level_(outer.event_level_), outer_(&outer), loop_(&loop), depth_(outer.depth_ + 1) {}

Value Evaluator::scope(const Expr& expr, Empties empties) {
  const std::span<const Expr> steps = std::span(expr.args).first(expr.args.size() - 1);
  if (depth_ > 0) steps_.reserve(steps.size());
  for (const Expr& own : steps) {
    if (depth_ == 0) {
      named_steps_[own.text].expr = own.args.data();
    } else {
      steps_.push_back({&own});
    }
  }
  return evaluate(expr.args.back(), empties);
}

Evaluator::Held Evaluator::step(const Expr& reference) {
  const StepPlace place = StepPlace::from(reference.integer);
  Evaluator* owner = this;
  while (owner->depth_ > place.depth) owner = owner->outer_;
  Step& found = place.depth == 0 ? owner->named_step(reference.text) : owner->steps_.at(place.index);
  if (!found.value) {
    Value value = owner->evaluate(*found.expr, Empties::kKeep);
    // A field that an event lacks is a scalar, even where it is used as an array.
    found.value = found.expr->is_array && !value.offsets ? as_array(std::move(value)) : std::move(value);
  }
  return {*owner, *found.value};
}

Evaluator::Step& Evaluator::named_step(const std::string& key) {
  if (program_ == nullptr) return named_steps_.at(key);
  const auto [known, is_new] = named_steps_.try_emplace(key);
  if (is_new) known->second = {&step_of(*program_, key), from_wider(key)};
  return known->second;
}

std::optional<Value> Evaluator::from_wider(const std::string& key) {
  const Evaluator* owner = wider_;
  const Value* known = nullptr;
  for (; owner != nullptr; owner = owner->wider_) {
    const auto found = owner->named_steps_.find(key);
    if (found != owner->named_steps_.end() && found->second.value) known = &*found->second.value;
    if (known != nullptr) break;
  }
  if (known == nullptr) return std::nullopt;
  const auto rows_in_owner = [&] {
    Positions rows = rows_in_wider_;
    for (const Evaluator* between = wider_; between != owner; between = between->wider_)
      std::ranges::transform(rows, rows.begin(), [&](std::uint32_t row) { return between->rows_in_wider_[row]; });
    return rows;
  };
  if (!known->offsets) return gather(*known, rows_in_owner());
  const auto [chosen, is_new] = taken_from_wider_.try_emplace(known->offsets);
  if (is_new) chosen->second = ChosenElements::of(*known->offsets, rows_in_owner());
  Value value = chosen->second.taken_from(*known);
  value.is_endless = known->is_endless;
  return value;
}

Value Evaluator::step_value(const Expr& reference) {
  const Held held = step(reference);
  const Positions* rows = rows_in(held.owner);
  if (rows == nullptr) return held.value;
  const std::shared_ptr<const Positions>& offsets = held.value.offsets;
  if (!offsets || held.value.is_endless || offsets->back() * loop_->most_combinations <= kMaxCombinations) {
    Value value = take_rows(held.value, *rows);
    value.is_endless = held.value.is_endless;
    return value;
  }
  // An array that is repeated for each item counts as one more loop.
  Positions kept = *rows;
  Value faults{.data = Flags(rows_, 0)};
  for (std::uint32_t row = 0; row < rows_; ++row) {
    if (((*offsets)[kept[row] + 1] - (*offsets)[kept[row]]) * combinations_around(row) <= kMaxCombinations) continue;
    kept[row] = kNowhere;
    faults.mark(row, kTooManyCombinations);
  }
  return finished(take_rows(held.value, kept), faults);
}

Evaluator::Held Evaluator::array_step(const Expr& reference) {
  const Held held = step(reference);
  if (held.value.offsets && !held.value.is_endless) return held;
  Step& converted = held.owner.named_steps_[fmt::format("[{}/{}]", reference.text, reference.integer)];
  if (!converted.value) converted.value = as_array(held.value);
  return {held.owner, *converted.value};
}

const Positions* Evaluator::rows_in(const Evaluator& owner) {
  if (&owner == this) return nullptr;
  const Positions& in_outer = loop_->rows_of_items();
  if (&owner == outer_) return &in_outer;
  const auto [known, is_new] = outer_rows_.try_emplace(owner.depth_, in_outer.size());
  if (is_new) {
    const Positions& further = *outer_->rows_in(owner);
    std::ranges::transform(in_outer, known->second.begin(), [&](std::uint32_t row) { return further[row]; });
  }
  return &known->second;
}

const Value& Evaluator::by_lanes(const Expr& element) {
  const Value*& arranged = loop_->arranged[&element];
  if (arranged == nullptr) {
    const Held array = array_step(element.args[0]);
    arranged = &loop_->combinations->by_lanes(array.value, outer_->rows_in(array.owner));
  }
  return *arranged;
}

Value Evaluator::element(const Expr& expr) {
  if (loop_->combinations) return loop_->combinations->elements(by_lanes(expr), Variable::from(expr.integer).slot);
  const Held array = array_step(expr.args[0]);
  return loop_->elements->elements(array.value, outer_->rows_in(array.owner));
}

std::optional<Value> Evaluator::mass_of_combination(const Expr& expr) {
  if (loop_ == nullptr || !loop_->combinations || !is_mass_of_elements(expr)) return std::nullopt;
  std::array<VectorsOfRuns, 3> terms;
  const std::size_t count = expr.args[0].args.size();
  for (std::size_t component = 0; component < expr.args.size(); ++component) {
    for (std::size_t i = 0; i < count; ++i) {
      const Expr& term = expr.args[component].args[i];
      const Value& arranged = by_lanes(term);
      if (!arranged.holds<Reals>() || !arranged.states.empty() || arranged.is_absent) return std::nullopt;
      terms[i].components[component] = std::get<Reals>(arranged.data).data();
      terms[i].slot = Variable::from(term.integer).slot;
    }
  }
  Reals masses(rows_ + kRunPadding / sizeof(double));
  mass_of_runs(loop_->combinations->runs(), std::span(terms).first(count), masses.data());
  masses.resize(rows_);
  return Value{.data = std::move(masses)};
}

double Evaluator::combinations_around(std::uint32_t row) {
  if (outer_ == nullptr) return 1;
  const std::uint32_t outer_row = loop_->rows_of_items()[row];
  return combinations_of(loop_->counts[outer_row], loop_->arity) * outer_->combinations_around(outer_row);
}

Value Evaluator::loop(const Expr& expr) {
  Value count = collapse_endless(evaluate(expr.args[0], Empties::kKeep));
  Positions counts = lengths_in(count);
  const int arity = Variable::from(expr.integer).slot + 1;
  std::uint32_t most = 0;
  for (const std::uint32_t each : counts) most = std::max(most, each);
  const double most_combinations = combinations_of(most, arity) * (loop_ != nullptr ? loop_->most_combinations : 1);
  Evaluator* outermost = this;
  while (outermost->depth_ > 1) outermost = outermost->outer_;
  Value& of_events = depth_ == 0 ? count : *outermost->loop_->count;
  // Once an event has too many combinations, all its loops end.
  if (most_combinations > kMaxCombinations || (union_of(of_events.states) & kTooManyCombinations) != 0) {
    const Positions* events = rows_in(*event_level_);
    for (std::uint32_t row = 0; row < rows_; ++row) {
      const std::uint32_t event = events == nullptr ? row : (*events)[row];
      if ((of_events.state(event) & kTooManyCombinations) == 0 &&
          combinations_of(counts[row], arity) * combinations_around(row) <= kMaxCombinations)
        continue;
      counts[row] = 0;
      of_events.mark(event, kTooManyCombinations);
    }
  }
  Loop own{std::move(counts), arity, most_combinations, &count};
  return arity == 1 ? loop_over_elements(expr, own, count) : loop_over_combinations(expr, own, count);
}

Value Evaluator::loop_over_combinations(const Expr& expr, Loop& loop, const Value& count) {
  CombinationSchedule& schedule = loop.combinations.emplace(loop.counts, loop.arity);
  if (const auto nearest = nearest_mass_in(expr)) {
    const std::shared_ptr<const Positions> offsets = offsets_from(loop.counts);
    NearestMassSearch search{.offsets = offsets.get(), .arity = loop.arity, .mass = nearest->second};
    for (std::size_t i = 0; i < search.components.size(); ++i) {
      const Held array = array_step(nearest->first->args[i].args[0].args[0]);
      if (&array.owner == this && holds_only_reals(array.value) && *array.value.offsets == *offsets)
        search.components[i] = std::get<Reals>(array.value.data).data();
    }
    if (std::ranges::count(search.components, nullptr) == 0)
      return finished(nearest_masses(search, schedule.rows_of_lanes()), count);
  }
  const Expr& body = expr.args[1];
  CombinationTotals totals(expr.links[0], body.kind, schedule);
  while (schedule.next_chunk())
    totals.add(collapse_endless(Evaluator(*this, loop, schedule.items()).evaluate(body, Empties::kKeep)));
  return finished(std::move(totals).of_rows(rows_), count);
}

Value Evaluator::loop_over_elements(const Expr& expr, Loop& loop, const Value& count) {
  ElementSchedule& schedule = loop.elements.emplace(loop.counts);
  const Op reduction = expr.links[0];
  std::optional<Value> all;
  auto offsets = std::make_shared<Positions>(1, 0);
  while (schedule.next_chunk()) {
    Value values = collapse_endless(Evaluator(*this, loop, schedule.items()).evaluate(expr.args[1], Empties::kKeep));
    if (reduction == Op::kCollect) {
      const std::uint32_t before = offsets->back();
      const std::span ends = std::span(*schedule.chunk_offsets()).subspan(1);
      if (values.size() > INT32_MAX - before) fail(ErrorCode::kUnsupported, "a list is too long to hold");
      std::ranges::transform(ends, offsets->extend(ends.size()), [&](std::uint32_t end) {
        return before + (values.offsets ? (*values.offsets)[end] : end);
      });
    } else {
      values.offsets = schedule.chunk_offsets();
      values = reduce(reduction, std::move(values));
    }
    all ? append_elements(*all, std::move(values)) : void(all = std::move(values));
  }
  all->is_uniform = false;
  if (reduction == Op::kCollect) all->offsets = std::move(offsets);
  return finished(std::move(*all), count);
}

void Evaluator::refuse_event(const Value& value, const Expr& expr) {
  const auto* state =
      std::ranges::find_if(value.states, [](std::uint8_t each) { return each >= kTooManyCombinations; });
  std::size_t row = state - value.states.begin();
  if (value.offsets) row = rows_of_elements(*value.offsets)[row];
  std::string event = "the event";
  if (const Value entries = load_({.op = Op::kEntry}); entries.size() > 0) {
    const std::string_view file = std::get<Texts>(load_({.op = Op::kFile}).data)[row];
    event = fmt::format("entry {}{}{}", std::get<Integers>(entries.data)[row], file.empty() ? "" : " of ", file);
  }
  if ((*state & kTooManyCombinations) != 0) {
    throw UnfitEvent(
        ErrorCode::kBadRequest,
        event + " has over 10^8 combinations; filter the objects before combining them, or cut on their number");
  }
  std::set<std::string> members;
  for_each_node(program_ != nullptr ? *program_ : expr, [&](const Expr& node) {
    if (node.op == Op::kSumOfWeights && (*state & kUnknownSumOfWeights) != 0)
      fail(ErrorCode::kBadRequest, "{}", node.text);
    if (node.op == Op::kSameLength) members.insert(node.text);
  });
  throw UnfitEvent(
      ErrorCode::kBadRequest,
      fmt::format("in {}, the arrays of a collection differ in length: {}{}. Use such an array by its own name", event,
                  members.size() > 1 ? "one of " : "", fmt::join(members, "; ")));
}

}  // namespace skimdex::expr
