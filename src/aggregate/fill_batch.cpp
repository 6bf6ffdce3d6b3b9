// The part of FillSink that works on one batch of events.
#include <deque>

#include "aggregate/event_subset.h"
#include "aggregate/histogram_entries.h"
#include "base/error_context.h"
#include "base/text.h"
#include "expr/program.h"
#include "expr/work_meter.h"

namespace skimdex::aggregate {
namespace {

class BatchFiller {
 public:
  BatchFiller(const FillSink& sink, const SinkBatch& batch, FillSink::State& state)
      : sink_(sink),
        batch_(batch),
        state_(state),
        results_(expr::results_of(batch.columns[0].expr)),
        results_in_variation_(sink.results_in_variation()),
        is_weighted_(sink.is_weighted()),
        all_(batch) {}

  void fill() && {
    stages_.push_back({std::vector(sink_.variations.size(), &all_.rows()), &all_});
    for (std::uint32_t step = 0; step < sink_.steps.size(); ++step) run_step(step);
    if (!sink_.finds_ranges) count_stages();
    Slots slots{.result = 1 + sink_.steps.size()};
    for (const FillSink::Booking& booking : sink_.bookings) {
      fill_booking(booking, slots);
      slots = {slots.result + booking.axes.size() + 1,
               slots.histogram + booking.stages.size() * sink_.variations.size(), slots.range + booking.axes.size()};
    }
  }

 private:
  struct Stage {
    /// Its events under each variation. Variations that do not change them have the same list.
    std::vector<const expr::Positions*> rows;
    /// Made on first use, for the events of all variations.
    EventSubset* subset = nullptr;
  };

  /// Where the parts of a booking start among a variation's results, and in the state.
  struct Slots {
    std::size_t result = 0;
    std::size_t histogram = 0;
    std::size_t range = 0;
  };

  [[nodiscard]] const expr::Expr& result(std::size_t variation, std::size_t slot) const {
    return results_[variation * results_in_variation_ + slot];
  }

  /// Returns a subset with the events of all `stages`. It narrows the last stage that leads to them all.
  EventSubset& subset_of(const std::vector<std::uint32_t>& stages) {
    const auto before = [&](std::uint32_t stage) { return sink_.steps[stage - 1].stage; };
    EventSubset*& known = stages.size() == 1 ? stages_[stages[0]].subset : unions_[stages];
    if (known != nullptr) return *known;
    std::uint32_t common = stages.size() == 1 ? before(stages[0]) : stages[0];
    std::vector<const expr::Positions*> lists;
    for (std::uint32_t stage : stages) {
      lists.insert(lists.end(), stages_[stage].rows.begin(), stages_[stage].rows.end());
      while (stage != common) stage > common ? stage = before(stage) : common = before(common);
    }
    return *(known = &subset_of({common}).narrowed(lists));
  }

  void run_step(std::uint32_t number) {
    const FillSink::Step& step = sink_.steps[number];
    Stage stage{stages_[step.stage].rows};
    std::map<std::pair<const expr::Positions*, std::string_view>, const expr::Positions*> done;
    for (std::size_t variation = 0; variation < stage.rows.size(); ++variation) {
      const expr::Positions*& rows = stage.rows[variation];
      if (rows->empty()) continue;
      const expr::Expr& cut = result(variation, 1 + number);
      const auto [known, is_new] = done.try_emplace({rows, cut.text});
      if (is_new) known->second = &passing(number, cut, *rows);
      rows = known->second;
    }
    stages_.push_back(std::move(stage));
  }

  const expr::Positions& passing(std::uint32_t step, const expr::Expr& cut, const expr::Positions& rows) {
    EventSubset& subset = subset_of({sink_.steps[step].stage});
    const expr::Value& value = subset.value(cut);
    if (subset.has_paired_unevenly()) state_.uneven_steps.insert(step);
    const std::uint32_t* places = subset.places();
    for (const std::uint32_t row : expr::union_of(value.states) == 0 ? std::span<const std::uint32_t>() : rows) {
      if (value.states[places[row]] != 0) subset.require_no_fault(cut, sink_.steps[step].cut, row);
    }
    const std::uint8_t* flags = std::get<expr::Flags>(value.data).data();
    expr::Positions& kept = lists_.emplace_back(rows.size());
    std::uint32_t* out = kept.data();
    for (const std::uint32_t row : rows) {
      *out = row;
      out += flags[places[row]];
    }
    kept.resize(out - kept.data());
    return kept;
  }

  void count_stages() {
    const double* weights = is_weighted_ ? all_.reals(result(0, 0)).data() : nullptr;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      const expr::Positions& rows = *stages_[stage].rows[0];
      // The compiler keeps a local copy in registers.
      Counter sum = state_.stages[stage];
      if (weights == nullptr) sum.entries += rows.size();
      for (std::size_t i = 0; weights != nullptr && i < rows.size(); ++i) sum.add(weights[rows[i]]);
      state_.stages[stage] = sum;
    }
  }

  void fill_booking(const FillSink::Booking& booking, const Slots& slots) {
    const std::size_t columns = booking.axes.size() + (trimmed(booking.factor.text).empty() ? 0 : 1);
    std::map<std::string, HistogramEntries> entries_by_results;
    for (std::size_t region = 0; region < booking.stages.size(); ++region) {
      for (std::size_t variation = 0; variation < sink_.variations.size(); ++variation) {
        const expr::Positions& rows = *stages_[booking.stages[region]].rows[variation];
        if (rows.empty()) continue;
        const std::span<const expr::Expr> results(&result(variation, slots.result), columns);
        const Filling filling{booking, subset_of(booking.stages), results, variation, rows};
        const HistogramEntries& entries = entries_of(filling, entries_by_results);
        expr::note_work(rows.size());
        chosen_.choose(entries, filling.subset, rows);
        if (sink_.finds_ranges) {
          widen_ranges(filling, entries, std::span(state_.ranges).subspan(slots.range));
          continue;
        }
        std::vector<Counter>& counters =
            state_.histograms[slots.histogram + region * sink_.variations.size() + variation];
        counters.resize(booking.cells() + 1);
        add_entries(filling, entries, counters.data());
      }
    }
  }

  /// One histogram in one region and variation.
  struct Filling {
    const FillSink::Booking& booking;
    EventSubset& subset;
    /// Its axes, and then its factor if it has one.
    std::span<const expr::Expr> results;
    std::size_t variation;
    const expr::Positions& rows;
  };

  /// Throws if one of the events is unfit.
  const HistogramEntries& entries_of(const Filling& filling, std::map<std::string, HistogramEntries>& known) const {
    std::string key;
    for (const expr::Expr& each : filling.results) key += each.text;
    auto found = known.find(key);
    if (found == known.end()) {
      std::vector<const expr::Value*> values;
      values.reserve(filling.results.size());
      for (const expr::Expr& each : filling.results) values.push_back(&filling.subset.value(each));
      std::ignore = filling.subset.has_paired_unevenly();
      found = known.try_emplace(key, filling.booking, std::move(values)).first;
    }
    const expr::Flags& unfit = found->second.unfit;
    for (const std::uint32_t row : unfit.empty() ? std::span<const std::uint32_t>() : filling.rows) {
      if (unfit[filling.subset.places()[row]] != 0) refuse_event(filling, row);
    }
    return found->second;
  }

  void add_entries(const Filling& filling, const HistogramEntries& entries, Counter* counters) const {
    const std::uint32_t* cells = entries.cells.data();
    if (!is_weighted_) return chosen_.for_each([&](std::uint32_t entry, auto) { ++counters[cells[entry]].entries; });
    const double* weights = filling.subset.reals(result(filling.variation, 0)).data();
    const bool has_factor = filling.results.size() > filling.booking.axes.size();
    const double* factors = has_factor ? std::get<expr::Reals>(entries.values.back()->data).data() : nullptr;
    chosen_.for_each([&](std::uint32_t entry, std::uint32_t place) {
      const double weight = factors == nullptr ? weights[place] : weights[place] * factors[entry];
      if (!std::isfinite(weight)) [[unlikely]]
        refuse_weight(filling, filling.subset.rows()[place], entries, entry);
      counters[cells[entry]].add(weight);
    });
  }

  void widen_ranges(const Filling& filling, const HistogramEntries& entries,
                    std::span<FillSink::AxisRange> ranges) const {
    for (std::size_t axis = 0; axis < filling.booking.axes.size(); ++axis) {
      const expr::Reals& values = std::get<expr::Reals>(entries.values[axis]->data);
      RangeSink::State found = ranges[axis].range;
      chosen_.for_each([&](std::uint32_t entry, auto) {
        if (std::isfinite(values[entry])) found.merge({values[entry], values[entry]});
      });
      ranges[axis] = {found, ranges[axis].has_reals || filling.results[axis].kind == expr::Kind::kReal};
    }
  }

  [[noreturn, gnu::noinline]] void refuse_event(const Filling& filling, std::uint32_t row) const {
    const std::vector<FillSink::Axis>& axes = filling.booking.axes;
    std::vector<std::string> lengths;
    for (std::size_t i = 0; i < filling.results.size(); ++i) {
      const Analysis::Text& text = i < axes.size() ? axes[i].of : filling.booking.factor;
      filling.subset.require_no_fault(filling.results[i], text, row);
      const std::shared_ptr<const expr::Positions>& offsets = filling.subset.value(filling.results[i]).offsets;
      const std::uint32_t place = filling.subset.places()[row];
      if (offsets)
        lengths.push_back(
            fmt::format("{} of {}", counted((*offsets)[place + 1] - (*offsets)[place], "value"), text.text));
    }
    fail(ErrorCode::kBadRequest, "{}{}the arrays of a histogram must be of one length, but {} has {}",
         axes[0].of.origin, axes[0].of.origin.empty() ? "" : ": ", batch_.place_of(row), join_some(lengths));
  }

  [[gnu::noinline]] void refuse_weight(const Filling& filling, std::uint32_t row, const HistogramEntries& entries,
                                       std::uint32_t entry) const {
    const Analysis::Variation& variation = sink_.variations[filling.variation];
    const auto replaced = std::ranges::find(variation.replacements, kWeightName, &Analysis::Definition::name);
    const Analysis::Text& text = replaced == variation.replacements.end() ? sink_.weight : replaced->expression;
    const expr::Expr& weight = result(filling.variation, 0);
    const std::uint32_t place = filling.subset.places()[row];
    filling.subset.require_no_fault(weight, text, row);
    const double own = filling.subset.reals(weight)[place];
    const bool is_factors = std::isfinite(own);
    const bool is_missing = (is_factors ? entries.values.back()->state(entry)
                                        : filling.subset.value(weight).state(place)) != expr::kPresent;
    const double number = is_factors ? own * std::get<expr::Reals>(entries.values.back()->data)[entry] : own;
    with_error_context((is_factors ? filling.booking.factor : text).origin, [&] {
      with_error_context(filling.variation == 0 ? "" : "under the variation " + variation.name.text,
                         [&] { batch_.refuse_weight(row, is_missing ? std::nullopt : std::optional(number)); });
    });
  }

  const FillSink& sink_;
  const SinkBatch& batch_;
  FillSink::State& state_;
  const std::vector<expr::Expr>& results_;
  std::size_t results_in_variation_;
  bool is_weighted_;
  EventSubset all_;
  std::vector<Stage> stages_;
  std::map<std::vector<std::uint32_t>, EventSubset*> unions_;
  /// What the stages point to.
  std::deque<expr::Positions> lists_;
  /// The entries of the filling in hand.
  ChosenEntries chosen_;
};

}  // namespace

void FillSink::fill(State& state, const SinkBatch& batch) const { BatchFiller(*this, batch, state).fill(); }

}  // namespace skimdex::aggregate
