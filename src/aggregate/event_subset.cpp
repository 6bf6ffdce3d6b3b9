#include "aggregate/event_subset.h"

#include <numeric>

#include "base/error_context.h"
#include "query/selection.h"

namespace skimdex::aggregate {
namespace {

/// Gathering the values of a subset costs more than it saves unless it leaves out this many of the events.
constexpr double kLeastShareToLeaveOut = 0.25;

}  // namespace

EventSubset::EventSubset(const SinkBatch& batch)
    : batch_(batch),
      rows_(batch.events),
      evaluator_(batch.columns[0].expr, batch.events,
                 [&batch](const expr::Expr& leaf) { return (*batch.load)(leaf, nullptr); }) {
  std::iota(rows_.begin(), rows_.end(), 0);
  places_ = rows_;
}

EventSubset::EventSubset(const EventSubset& wider, expr::Positions places)
    : batch_(wider.batch_),
      rows_(places.size()),
      places_(batch_.events),
      evaluator_(wider.evaluator_, places, [this](const expr::Expr& leaf) { return (*batch_.load)(leaf, &rows_); }) {
  for (std::uint32_t place = 0; place < places.size(); ++place)
    places_[rows_[place] = wider.rows_[places[place]]] = place;
}

EventSubset& EventSubset::narrowed(std::span<const expr::Positions* const> lists) {
  const auto is_worth_it = [&](std::size_t size) {
    return static_cast<double>(size) <= (1 - kLeastShareToLeaveOut) * static_cast<double>(rows_.size());
  };
  const std::set<const expr::Positions*> distinct(lists.begin(), lists.end());
  if (!std::ranges::all_of(distinct, is_worth_it, &expr::Positions::size)) return *this;
  expr::Flags is_wanted(rows_.size(), 0);
  for (const expr::Positions* rows : distinct) {
    for (const std::uint32_t row : *rows) is_wanted[places_[row]] = 1;
  }
  expr::Positions places(rows_.size());
  std::size_t count = 0;
  for (std::uint32_t place = 0; place < rows_.size(); count += is_wanted[place++]) places[count] = place;
  places.resize(count);
  return is_worth_it(count) ? *narrower_.emplace_back(std::make_unique<EventSubset>(*this, std::move(places))) : *this;
}

const expr::Reals& EventSubset::reals(const expr::Expr& result) {
  const expr::Value& own = value(result);
  if (own.holds<expr::Reals>() && own.states.empty()) return std::get<expr::Reals>(own.data);
  const auto [known, is_new] = reals_.try_emplace(result.text);
  if (!is_new) return known->second;
  expr::Value copy = own;
  expr::Reals& numbers = known->second = std::move(expr::to_reals(copy));
  for (std::size_t i = 0; i < own.states.size(); ++i) numbers[i] = own.states[i] == expr::kPresent ? numbers[i] : NAN;
  return numbers;
}

void EventSubset::require_no_fault(const expr::Expr& result, const Analysis::Text& text, std::uint32_t row) const {
  EventSubset one(*this, expr::Positions(1, places_[row]));
  with_error_context(text.origin, [&] {
    one.evaluator_.value_of(result);
    if (one.evaluator_.issues().overflow)
      query::require_no_overflow({.overflow = expr::Place{0, static_cast<std::uint32_t>(text.text.size())}}, text.text);
  });
}

}  // namespace skimdex::aggregate
