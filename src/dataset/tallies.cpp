// Cut flows and overlaps: counts of the events that lie in pairs of sets.
#include "aggregate/sums.h"
#include "base/text.h"
#include "base/waiting.h"
#include "execute/remote.h"
#include "expr/binder.h"
#include "expr/work_meter.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

constexpr std::size_t kMaxCuts = 1000;

/// Two places in a list of sets, which may be the same.
using Pair = std::pair<std::size_t, std::size_t>;

struct Table {
  std::vector<Pair> pairs;
  std::vector<Counter> counters = std::vector<Counter>(pairs.size());
};

void count_pairs(const std::vector<EventSet>& sets, Table& table, const RunOptions& run) {
  const std::size_t slots = sets[0].slots();
  const std::size_t pieces = std::min(slots, 4 * thread_count(run));
  std::mutex mutex;
  parallel_for_each(pieces, run, [&](std::size_t piece) {
    std::vector<std::uint64_t> counts(table.pairs.size());
    Buffer<std::uint64_t> both;
    for (std::size_t slot = slots * piece / pieces; slot < slots * (piece + 1) / pieces; ++slot) {
      for (std::size_t i = 0; i < counts.size(); ++i) {
        const auto first = sets[table.pairs[i].first].mask(slot);
        const auto second = sets[table.pairs[i].second].mask(slot);
        if (first.empty() || second.empty()) continue;
        note_work(first.size());
        both.clear();
        both.append(first);
        if (keep_bits(second.data(), true, both)) counts[i] += count_bits(both);
      }
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < counts.size(); ++i) table.counters[i].entries += counts[i];
  });
}

/// Gets the weights of the first set, which holds all the others.
class PairWeigher final : public Accumulator {
 public:
  PairWeigher(const std::vector<EventSet>& sets, Table& table) : sets_(sets), table_(table), own_(table.pairs.size()) {}

  void add(Rows::Data& data) override {
    const std::span<const std::uint32_t> rows = data.matches.rows;
    to_reals(data.values[0]);
    for (std::size_t i = 0; i < rows.size(); ++i) weights_[rows[i]] = weight_at(data, i, data.values[0], i);
    std::array<std::uint64_t, words_for(kBlockRows)> batch{};
    set_bits(batch, rows.front(), rows.back() + 1);
    const std::size_t slot = sets_[0].slot_of(*data.matches.extent, data.matches.block);
    for (std::size_t i = 0; i < own_.size(); ++i) {
      const auto first = sets_[table_.pairs[i].first].mask(slot);
      const auto second = sets_[table_.pairs[i].second].mask(slot);
      if (first.empty() || second.empty()) continue;
      note_work(rows.size());
      Counter counter = own_[i];
      for (std::size_t word = rows.front() / 64; word <= rows.back() / 64; ++word) {
        for (std::uint64_t bits = first[word] & second[word] & batch[word]; bits != 0; bits &= bits - 1) {
          counter.add(weights_[64 * word + std::countr_zero(bits)]);
        }
      }
      own_[i] = counter;
    }
  }

  void merge() override {
    for (std::size_t i = 0; i < own_.size(); ++i) table_.counters[i].add(own_[i]);
  }

 private:
  const std::vector<EventSet>& sets_;
  Table& table_;
  std::vector<Counter> own_;
  /// By row.
  Reals weights_ = Reals(kBlockRows);
};

/// Set 0 is what passes `cut`, and set i what also passes step i, and with `is_chained` the steps before it.
std::vector<Tally> tally(Query& query, const Cut& cut, const std::vector<std::string>& steps, bool is_chained,
                         const std::string& weight, std::vector<Pair> pairs) {
  const ScopedWaitCallback cancellable(query.run());
  for (const std::string& step : steps) compile_cut(step, query.snapshot().catalog());
  std::vector<RowColumn> weights;
  if (!trimmed(weight).empty()) weights.push_back(number_column(query.snapshot(), weight));
  if (!weights.empty() && weights[0].expr.is_array) {
    fail_at(weight, weights[0].expr.place, "an event has one weight, and this is an array");
  }
  Table table{std::move(pairs)};
  for_each_window(query, cut, steps.size() + 1, [&](const Selection& base, const EventSet& passing) {
    std::vector<EventSet> sets{passing};
    sets.reserve(steps.size() + 1);
    std::optional<Selection> previous;
    for (const std::string& step : steps) {
      Selection selection =
          is_chained && previous ? previous->narrowed(sets.back(), step) : base.narrowed(sets[0], step);
      sets.push_back(selection.collect());
      query.note(selection);
      previous.emplace(std::move(selection));
    }
    if (weights.empty()) return count_pairs(sets, table, query.run());
    accumulate(query, sets[0], weights, [&] { return std::make_unique<PairWeigher>(sets, table); });
  });
  query.finish();
  std::vector<Tally> tallies;
  tallies.reserve(table.counters.size());
  for (const Counter& counter : table.counters) tallies.push_back(counter.tally(!weights.empty()));
  return tallies;
}

void require_few(std::size_t cuts) {
  if (cuts > kMaxCuts) fail(ErrorCode::kBadRequest, "these are {} cuts, and the limit is {}", cuts, kMaxCuts);
}

}  // namespace

CutFlow Dataset::cutflow(const std::vector<std::string>& steps, const std::string& weight, const Cut& cut,
                         const RunOptions& run) const {
  if (state_->remote) return state_->remote->ask(CutFlowCall{steps, weight, cut}, run);
  require_few(steps.size());
  std::vector<Pair> pairs;
  for (std::size_t set = 0; set <= steps.size(); ++set) pairs.emplace_back(set, set);
  Query query(*state_, run);
  const std::vector<Tally> tallies = tally(query, cut, steps, true, weight, std::move(pairs));
  return {tallies[0], {tallies.begin() + 1, tallies.end()}};
}

Overlap Dataset::overlap(const std::vector<std::string>& cuts, const std::string& weight, const Cut& cut,
                         const RunOptions& run) const {
  if (cuts.empty()) return {};
  if (state_->remote) return state_->remote->ask(OverlapCall{cuts, weight, cut}, run);
  Query query(*state_, run);
  Overlap overlap;
  std::vector<std::string> texts;
  for (const RowColumn& column : row_columns(query.snapshot(), cuts)) {
    overlap.cuts.push_back(column.name);
    texts.push_back(column.text);
  }
  require_few(texts.size());
  std::vector<Pair> pairs;
  for (std::size_t i = 1; i <= texts.size(); ++i) {
    for (std::size_t j = i; j <= texts.size(); ++j) pairs.emplace_back(i, j);
  }
  const std::vector<Tally> tallies = tally(query, cut, texts, false, weight, pairs);
  overlap.both.assign(texts.size(), std::vector<Tally>(texts.size()));
  for (std::size_t place = 0; place < pairs.size(); ++place) {
    const auto [i, j] = pairs[place];
    overlap.both[i - 1][j - 1] = overlap.both[j - 1][i - 1] = tallies[place];
  }
  return overlap;
}

}  // namespace skimdex
