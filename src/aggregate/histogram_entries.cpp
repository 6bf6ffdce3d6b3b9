#include "aggregate/histogram_entries.h"

#include "expr/arrays.h"

namespace skimdex::aggregate {
namespace {

expr::Flags unfit_events(std::span<const expr::Value* const> values, std::size_t axes) {
  const std::size_t events = values[0]->offsets ? values[0]->offsets->size() - 1 : values[0]->size();
  expr::Flags unfit;
  const auto mark = [&](std::size_t event) {
    if (unfit.empty()) unfit = expr::Flags(events, 0);
    unfit[event] = 1;
  };
  for (const expr::Value* value : values) {
    if ((expr::union_of(value->states) & expr::kFaults) == 0) continue;
    const expr::Positions rows = value->offsets ? expr::rows_of_elements(*value->offsets) : expr::Positions();
    for (std::size_t i = 0; i < value->states.size(); ++i) {
      if ((value->states[i] & expr::kFaults) != 0) mark(value->offsets ? rows[i] : i);
    }
  }
  // A file that lacks a coordinate gives no entries.
  if (std::ranges::any_of(values.first(axes), &expr::Value::is_absent)) return unfit;
  const expr::Positions* shape = nullptr;
  for (const expr::Value* value : values) {
    const expr::Positions* own = value->is_endless ? nullptr : value->offsets.get();
    if (shape == nullptr) shape = own;
    if (own == nullptr || own == shape || *own == *shape) continue;
    for (std::size_t event = 0; event < events; ++event) {
      if ((*own)[event + 1] - (*own)[event] != (*shape)[event + 1] - (*shape)[event]) mark(event);
    }
  }
  return unfit;
}

/// Returns copies in one shape, as reals.
std::vector<expr::Value> aligned_reals(std::span<const expr::Value* const> given, std::size_t axes) {
  std::vector<expr::Value> values;
  std::vector<expr::Value*> operands;
  values.reserve(given.size());
  operands.reserve(given.size());
  for (const expr::Value* value : given) operands.push_back(&values.emplace_back(*value));
  expr::align(operands, expr::Pairing::kToShorter);
  for (expr::Value& value : values) {
    value = expr::collapse_endless(std::move(value));
    expr::to_reals(value);
  }
  for (expr::Value& factor : std::span(values).subspan(axes))
    expr::replace_missing<double>(std::get<expr::Reals>(factor.data), factor.states, NAN);
  return values;
}

}  // namespace

HistogramEntries::HistogramEntries(const FillSink::Booking& booking, std::vector<const expr::Value*> given)
    : values(std::move(given)), unfit(unfit_events(values, booking.axes.size())) {
  if (values.size() > 1 || values[0]->is_endless || !values[0]->holds<expr::Reals>()) {
    converted = aligned_reals(values, booking.axes.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = &converted[i];
  }
  offsets = values[0]->offsets;

  const std::size_t count = values[0]->size();
  const auto cell_of_nan = static_cast<std::uint32_t>(booking.cells());
  cells.resize(count);
  booking.axes[0].binning.bins_of(std::get<expr::Reals>(values[0]->data), cells.data());
  expr::Positions bins(booking.axes.size() > 1 ? count : 0);
  // With one axis, Binning's bin of NaN is the cell after the last already.
  auto cells_so_far = static_cast<std::uint32_t>(booking.axes[0].binning.edges().size() + 1);
  for (std::size_t axis = 1; axis < booking.axes.size(); ++axis) {
    const Binning& binning = booking.axes[axis].binning;
    const auto size = static_cast<std::uint32_t>(binning.edges().size() + 1);
    binning.bins_of(std::get<expr::Reals>(values[axis]->data), bins.data());
    for (std::size_t i = 0; i < count; ++i)
      cells[i] = cells[i] >= cells_so_far || bins[i] == size ? cell_of_nan : cells[i] * size + bins[i];
    cells_so_far *= size;
  }
  for (const expr::Value* value : std::span(values).first(booking.axes.size())) {
    if (gaps.empty()) {
      gaps = value->states;
    } else {
      std::transform(value->states.begin(), value->states.end(), gaps.begin(), gaps.begin(), std::bit_or());
    }
  }
}

void ChosenEntries::choose(const HistogramEntries& entries, const EventSubset& subset, const expr::Positions& rows) {
  if (subset_ != &subset || rows_ != &rows || offsets_ != entries.offsets) {
    subset_ = &subset;
    rows_ = &rows;
    offsets_ = entries.offsets;
    gaps_.clear();
    list_entries();
  }
  if (gaps_ == entries.gaps) return;
  gaps_ = entries.gaps;
  if (!gaps_.empty()) leave_out_gaps();
}

void ChosenEntries::leave_out_gaps() {
  const std::size_t count = all_.entries.size();
  with_cell_.entries.resize(count);
  with_cell_.places.resize(count);
  const std::uint8_t* gaps = gaps_.data();
  const std::uint32_t* entries = all_.entries.data();
  const std::uint32_t* places = all_.places.data();
  std::uint32_t* kept_entries = with_cell_.entries.data();
  std::uint32_t* kept_places = with_cell_.places.data();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t entry = kept_entries[kept] = entries[i];
    kept_places[kept] = places[i];
    kept += gaps[entry] == expr::kPresent ? 1 : 0;
  }
  with_cell_.entries.resize(kept);
  with_cell_.places.resize(kept);
}

void ChosenEntries::list_entries() {
  expr::Positions events(rows_->size());
  std::ranges::transform(*rows_, events.begin(), [all = subset_->places()](std::uint32_t row) { return all[row]; });
  if (!offsets_) {
    all_.entries = events;
    all_.places = std::move(events);
    return;
  }
  expr::ChosenElements chosen = expr::ChosenElements::of(*offsets_, events);
  all_.entries = std::move(chosen.elements);
  all_.places = expr::rows_of_elements(*chosen.offsets);
  std::ranges::transform(all_.places, all_.places.begin(),
                         [all = events.data()](std::uint32_t event) { return all[event]; });
}

}  // namespace skimdex::aggregate
