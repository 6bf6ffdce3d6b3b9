#include "aggregate/histogram_sink.h"

#include "base/text.h"

namespace skimdex::aggregate {
namespace {

/// Returns the counter for `value`, and adds that to the moments.
[[gnu::always_inline]] inline Counter& counter_for(const HistogramSink& sink, HistogramSink::State& state, double value,
                                                   double weight) {
  if (std::isnan(value)) return state.counters.back();
  const std::size_t bin = sink.binning.bin_of(value);
  if (sink.keeps_moments && bin > 0 && bin < sink.binning.edges().size()) {
    state.first_moment.add(weight * value);
    state.second_moment.add(weight * value * value);
  }
  return state.counters[bin];
}

void count_values(const Binning& binning, expr::Value& values, Counter* counters) {
  expr::Reals& numbers = expr::to_reals(values);
  if (!values.states.empty()) {
    std::size_t present = 0;
    for (std::size_t i = 0; i < values.states.size(); present += values.states[i++] == expr::kPresent ? 1 : 0)
      numbers[present] = numbers[i];
    numbers.resize(present);
  }
  expr::Positions bins(numbers.size());
  binning.bins_of(numbers, bins.data());
  for (const std::uint32_t bin : bins) ++counters[bin].entries;
}

std::size_t first_element(const expr::Value& value, std::size_t row) {
  return value.offsets ? (*value.offsets)[row] : row;
}

}  // namespace

std::vector<query::RowColumn> histogram_columns(const tag_index::Snapshot& snapshot, const std::string& expression,
                                                const std::string& weight) {
  std::vector<query::RowColumn> columns{query::number_column(snapshot, expression)};
  if (!trimmed(weight).empty()) columns.push_back(query::number_column(snapshot, weight));
  if (columns.back().expr.is_array && !columns[0].expr.is_array)
    expr::fail_at(weight, columns.back().expr.place, "an event has one value, so its weight cannot be an array");
  return columns;
}

void HistogramSink::State::merge(const State& other) {
  add_counters(counters, other.counters);
  first_moment.add(other.first_moment);
  second_moment.add(other.second_moment);
}

bool HistogramSink::is_weighted() const { return !trimmed(weight).empty(); }

SinkInputs HistogramSink::inputs(const tag_index::Snapshot& snapshot) const {
  binning.check();
  return {histogram_columns(snapshot, expression, weight)};
}

void HistogramSink::fill(State& state, const SinkBatch& batch) const {
  const expr::Value& values = batch.values[0];
  const expr::Reals& numbers = expr::to_reals(batch.values[0]);
  if (batch.values.size() == 1 && !keeps_moments) return count_values(binning, batch.values[0], state.counters.data());
  if (batch.values.size() == 1) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (values.state(i) == expr::kPresent) ++counter_for(*this, state, numbers[i], 1).entries;
    }
    return;
  }
  const expr::Value& weights = batch.values[1];
  expr::to_reals(batch.values[1]);
  for (std::size_t row = 0; row < batch.events; ++row) {
    const std::size_t first = first_element(values, row);
    const std::size_t count = first_element(values, row + 1) - first;
    const std::size_t first_weight = first_element(weights, row);
    const std::size_t weight_count = first_element(weights, row + 1) - first_weight;
    if (weights.offsets && count > 0 && weight_count != count) {
      fail(ErrorCode::kBadRequest, "{} has {} but {}", batch.place_of(row), counted(count, "value"),
           counted(weight_count, "weight"));
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (values.state(first + i) != expr::kPresent) continue;
      const double entry_weight = batch.weight_at(row, weights, first_weight + (weights.offsets ? i : 0));
      counter_for(*this, state, numbers[first + i], entry_weight).add(entry_weight);
    }
  }
}

Histogram HistogramSink::result(const State& state) const {
  const auto tally_at = [&, has_weight = is_weighted()](std::size_t bin) {
    return state.counters[bin].tally(has_weight);
  };
  const std::size_t edges = binning.edges().size();
  Histogram histogram{binning.edges(), {}, tally_at(0), tally_at(edges), tally_at(edges + 1)};
  for (std::size_t bin = 1; bin < edges; ++bin) histogram.bins.push_back(tally_at(bin));
  return histogram;
}

}  // namespace skimdex::aggregate
