#include "aggregate/tally_sinks.h"

#include "base/text.h"
#include "expr/work_meter.h"
#include "tag_index/kernels.h"

namespace skimdex::aggregate {
namespace {

constexpr std::size_t kMaxCuts = 1000;

bool is_weight(const std::string& text) { return !trimmed(text).empty(); }

SinkInputs tally_inputs(const tag_index::Snapshot& snapshot, const std::vector<std::string>& cuts, bool are_chained,
                        const std::string& weight) {
  if (cuts.size() > kMaxCuts)
    fail(ErrorCode::kBadRequest, "these are {} cuts, and the limit is {}", cuts.size(), kMaxCuts);
  SinkInputs inputs{{}, cuts, are_chained};
  if (!is_weight(weight)) return inputs;
  const expr::Expr& expr = inputs.columns.emplace_back(query::number_column(snapshot, weight)).expr;
  if (expr.is_array) expr::fail_at(weight, expr.place, "an event has one weight, and this is an array");
  return inputs;
}

/// Adds the events of one batch that lie in two sets to a counter.
class PairCounter {
 public:
  explicit PairCounter(const SinkBatch& batch) : rows_(batch.matches.rows), is_weighted_(!batch.values.empty()) {
    if (!is_weighted_) return;
    expr::to_reals(batch.values[0]);
    for (std::size_t i = 0; i < rows_.size(); ++i) weights_[rows_[i]] = batch.weight_at(i, batch.values[0], i);
    words_.fill(0);
    tag_index::set_bits(words_, rows_.front(), rows_.back() + 1);
  }

  void add(BlockMask first, BlockMask second, Counter& counter) {
    if (first.empty() || second.empty()) return;
    expr::note_work(is_weighted_ ? rows_.size() : first.size());
    is_weighted_ ? weigh(first, second, counter) : count(first, second, counter);
  }

 private:
  void count(BlockMask first, BlockMask second, Counter& counter) {
    const tag_index::Mask both(words_.data(), first.size());
    std::ranges::copy(first, both.begin());
    if (tag_index::keep_bits(second.data(), true, both)) counter.entries += tag_index::count_bits(both);
  }

  void weigh(BlockMask first, BlockMask second, Counter& counter) const {
    // The compiler keeps a local copy in registers.
    Counter sum = counter;
    for (std::size_t word = rows_.front() / 64; word <= rows_.back() / 64; ++word) {
      for (std::uint64_t bits = first[word] & second[word] & words_[word]; bits != 0; bits &= bits - 1)
        sum.add(weights_[64 * word + std::countr_zero(bits)]);
    }
    counter = sum;
  }

  std::span<const std::uint32_t> rows_;
  bool is_weighted_;
  /// With a weight, the batch's part of the block. Without, room to work in.
  std::array<std::uint64_t, tag_index::words_for(tag_index::kBlockRows)> words_;
  /// Indexed by the row in the block.
  std::array<double, tag_index::kBlockRows> weights_;
};

}  // namespace

SinkInputs CutFlowSink::inputs(const tag_index::Snapshot& snapshot) const {
  return tally_inputs(snapshot, steps, true, weight);
}

void CutFlowSink::fill(State& state, const SinkBatch& batch) {
  if (batch.passing.empty()) {
    state.counters[0].entries += batch.events;
    return;
  }
  PairCounter pairs(batch);
  pairs.add(batch.passing, batch.passing, state.counters[0]);
  for (std::size_t i = 0; i < batch.steps.size(); ++i) pairs.add(batch.steps[i], batch.steps[i], state.counters[i + 1]);
}

CutFlow CutFlowSink::result(const State& state) const {
  CutFlow flow{state.counters[0].tally(is_weight(weight))};
  for (const Counter& counter : std::span(state.counters).subspan(1))
    flow.passed.push_back(counter.tally(is_weight(weight)));
  return flow;
}

SinkInputs OverlapSink::inputs(const tag_index::Snapshot& snapshot) const {
  return tally_inputs(snapshot, cuts, false, weight);
}

void OverlapSink::fill(State& state, const SinkBatch& batch) {
  if (batch.steps.empty()) return;
  PairCounter pairs(batch);
  auto counter = state.counters.begin();
  for (std::size_t i = 0; i < batch.steps.size(); ++i) {
    for (std::size_t j = i; j < batch.steps.size(); ++j) pairs.add(batch.steps[i], batch.steps[j], *counter++);
  }
}

Overlap OverlapSink::result(const State& state) const {
  Overlap overlap{cuts, std::vector(cuts.size(), std::vector<Tally>(cuts.size()))};
  const bool is_weighted = is_weight(weight);
  auto counter = state.counters.begin();
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    for (std::size_t j = i; j < cuts.size(); ++j)
      overlap.both[i][j] = overlap.both[j][i] = (counter++)->tally(is_weighted);
  }
  return overlap;
}

}  // namespace skimdex::aggregate
