#include "dataset/histogram.h"

#include <fcntl.h>

#include "base/report.h"
#include "base/text.h"
#include "dataset/binning.h"
#include "dataset/histogram_svg.h"
#include "dataset/outputs.h"
#include "dataset/remote/remote.h"
#include "dataset/scope.h"
#include "dataset/weights.h"
#include "expr/binder.h"

namespace skimdex {
namespace {

struct Extremes {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
};

class RangeFinder final : public Accumulator {
 public:
  explicit RangeFinder(Extremes& all) : all_(all) {}

  void add(Rows::Data& rows) override {
    const Reals& values = to_reals(rows.values[0]);
    Extremes found = own_;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (rows.values[0].state(i) != kPresent || !std::isfinite(values[i])) continue;
      found = {std::min(found.least, values[i]), std::max(found.greatest, values[i])};
    }
    own_ = found;
  }
  void merge() override { all_ = {std::min(all_.least, own_.least), std::max(all_.greatest, own_.greatest)}; }

 private:
  Extremes& all_;
  Extremes own_;
};

struct Contents {
  /// The underflow, the bins, the overflow, and what is not a number.
  std::vector<Counter> counters;
  /// Of wx and wx², within the bins.
  std::array<Sum, 2> moments;
};

class Filler final : public Accumulator {
 public:
  Filler(const Binning& binning, bool wants_moments, Contents& all)
      : binning_(binning), wants_moments_(wants_moments), all_(all), own_{std::vector<Counter>(all.counters.size())} {}

  void add(Rows::Data& rows) override {
    const Value& values = rows.values[0];
    const Reals& numbers = to_reals(rows.values[0]);
    if (rows.values.size() == 1) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (values.state(i) == kPresent) ++counter_for(numbers[i], 1).entries;
      }
      return;
    }
    const Value& weights = rows.values[1];
    to_reals(rows.values[1]);
    const auto start = [](const Value& value, std::size_t row) { return value.offsets ? (*value.offsets)[row] : row; };
    for (std::size_t row = 0; row < rows.size; ++row) {
      const std::size_t first = start(values, row);
      const std::size_t count = start(values, row + 1) - first;
      if (weights.offsets && count > 0 && start(weights, row + 1) - start(weights, row) != count) {
        fail(ErrorCode::kBadRequest, "entry {} of {} has {} but {}", rows.matches.rows[row] + rows.matches.entry_offset,
             rows.matches.file->source.address, counted(count, "value"),
             counted(start(weights, row + 1) - start(weights, row), "weight"));
      }
      for (std::size_t i = 0; i < count; ++i) {
        if (values.state(first + i) != kPresent) continue;
        const double weight = weight_at(rows, row, weights, start(weights, row) + (weights.offsets ? i : 0));
        counter_for(numbers[first + i], weight).add(weight);
      }
    }
  }

  void merge() override {
    for (std::size_t i = 0; i < own_.counters.size(); ++i) all_.counters[i].add(own_.counters[i]);
    for (std::size_t i = 0; i < own_.moments.size(); ++i) all_.moments[i].add(own_.moments[i]);
  }

 private:
  Counter& counter_for(double value, double weight) {
    if (std::isnan(value)) return own_.counters.back();
    const std::size_t bin = binning_.bin_of(value);
    if (wants_moments_ && bin > 0 && bin < binning_.edges().size()) {
      own_.moments[0].add(weight * value);
      own_.moments[1].add(weight * value * value);
    }
    return own_.counters[bin];
  }

  const Binning& binning_;
  bool wants_moments_;
  Contents& all_;
  Contents own_;
};

std::vector<RowColumn> columns_for(const Query& query, const std::string& expression, const Cut& cut,
                                   const std::string& weight) {
  std::vector<RowColumn> columns{number_column(query.snapshot(), expression)};
  if (!trimmed(weight).empty()) columns.push_back(number_column(query.snapshot(), weight));
  if (columns.back().expr.is_array && !columns[0].expr.is_array) {
    fail_at(weight, columns.back().expr.place, "an event has one value, so its weight cannot be an array");
  }
  if (columns[0].expr.is_array && compile_cut(cut.text, query.snapshot().catalog()).is_array) {
    notify(query.run(),
           "warning: a cut chooses whole events, unlike in TTree::Draw. To choose elements, make a histogram of {}",
           shell_quoted(fmt::format("({})[{}]", expression, cut.text)));
  }
  return columns;
}

Binning binning_of_values(Query& query, const Cut& cut, const RowColumn& column, std::uint64_t bins) {
  Binning::require_few(bins);
  Extremes found;
  for_each_window(query, cut, 1, [&](const Selection&, const EventSet& passing) {
    accumulate(query, passing, {column}, [&] { return std::make_unique<RangeFinder>(found); });
  });
  // The second pass then finds the selection remembered.
  query.cache().flush();
  if (found.least > found.greatest) found = {0, 0};
  return Binning::around(found.least, found.greatest, column.expr.kind != Kind::kReal, bins);
}

Histogram histogram_of(const Contents& contents, const Binning& binning, bool is_weighted) {
  const auto tally_at = [&](std::size_t bin) { return contents.counters[bin].tally(is_weighted); };
  const std::size_t edges = binning.edges().size();
  Histogram histogram{binning.edges(), {}, tally_at(0), tally_at(edges), tally_at(edges + 1)};
  for (std::size_t bin = 1; bin < edges; ++bin) histogram.bins.push_back(tally_at(bin));
  return histogram;
}

/// With the profile's unit, if the expression is one name.
std::string axis_title(const std::string& expression, const Expr& expr, const Snapshot& snapshot) {
  const Profile& profile = snapshot.manifest().settings.profile;
  const std::string name(trimmed(expression));
  const bool is_defined = std::ranges::count(snapshot.catalog().definitions(), name, &Definition::name) > 0;
  const std::string unit = is_defined               ? profile.note_on({name}).unit
                           : expr.op == Op::kColumn ? profile.note_on({expr.text}).unit
                                                    : "";
  return unit.empty() ? expression : fmt::format("{} [{}]", expression, unit);
}

HistogramContents stored_form(std::string name, const Contents& contents, bool is_weighted) {
  HistogramContents stored{std::move(name)};
  Counter inside;
  for (std::size_t bin = 0; bin + 1 < contents.counters.size(); ++bin) {
    const Tally tally = contents.counters[bin].tally(is_weighted);
    stored.entries += tally.entries;
    stored.weights.push_back(tally.weight);
    if (is_weighted) stored.squared_weights.push_back(tally.squared_weight);
    if (bin > 0 && bin + 2 < contents.counters.size()) inside.add(contents.counters[bin]);
  }
  const Tally sums = inside.tally(is_weighted);
  stored.moments = {sums.weight, sums.squared_weight, contents.moments[0].value(), contents.moments[1].value()};
  return stored;
}

}  // namespace

Histogram Dataset::histogram(const std::string& expression, const Cut& cut, const HistogramOptions& options,
                             const RunOptions& run) const {
  return histograms(expression, {}, cut, options, run)[0];
}

HistogramCall::Answer fill_histograms(Query& query, const HistogramCall& call) {
  if (query.remote() != nullptr) return query.remote()->ask(call, query.run());
  const std::vector<Labels> groups = Scope(query.snapshot(), call.cut).groups(call.by);
  if (std::ranges::count(call.by, kVersionLabel) > 0) query.accept_versions();
  const std::vector<RowColumn> columns = columns_for(query, call.expression, call.cut, call.weight);
  const bool is_weighted = columns.size() > 1;
  const Binning binning = call.edges.empty() ? binning_of_values(query, call.cut, columns[0], call.bins)
                                             : Binning(HistogramOptions{call.bins, call.edges});
  HistogramCall::Answer filled;
  filled.task = {.title = call.cut.text,
                 .axis_title = axis_title(call.expression, columns[0].expr, query.snapshot()),
                 .edges = binning.edges(),
                 .has_equal_bins = binning.is_even()};
  for (const Labels& group : groups) {
    Contents contents{std::vector<Counter>(binning.edges().size() + 2)};
    for_each_window(query, within(call.cut, group), 1, [&](const Selection&, const EventSet& passing) {
      accumulate(query, passing, columns,
                 [&] { return std::make_unique<Filler>(binning, call.is_for_root, contents); });
    });
    filled.histograms.emplace_back(histogram_of(contents, binning, is_weighted)).labels = group;
    if (!call.is_for_root) continue;
    const std::string name = call.by.empty() ? "hist" : "hist_" + group_name(group, call.by);
    filled.task.histograms.push_back(stored_form(name, contents, is_weighted));
  }
  return filled;
}

std::vector<Histogram> Dataset::histograms(const std::string& expression, const std::vector<std::string>& by,
                                           const Cut& cut, const HistogramOptions& options,
                                           const RunOptions& run) const {
  Query query(*state_, run);
  const bool is_weighted = !trimmed(options.weight).empty();
  const bool is_for_root = lower_case(options.output).ends_with(".root");
  if (!options.output.empty()) {
    if (groups(by, cut).empty()) fail(ErrorCode::kBadRequest, "the cut rules out the labels of every file");
    if (!is_for_root && !lower_case(options.output).ends_with(".svg")) {
      fail(ErrorCode::kBadRequest, "a histogram is saved as NAME.root or NAME.svg, and not as {}", options.output);
    }
    OutputGuard(query.snapshot()).check(options.output, options.force);
    if (is_for_root) query.workers().warm_up(1);
  }
  auto [all, task] =
      fill_histograms(query, {expression, by, cut, options.bins, options.edges, options.weight, is_for_root});
  if (!options.output.empty()) {
    const Draft draft(options.output, options.force);
    if (is_for_root) {
      task.folder = draft.folder();
      task.name = Draft::kName;
      run_task(query.workers(), task, options.output);
    } else {
      write_all(open_file(draft.path(), O_WRONLY | O_CREAT),
                to_svg(all, {cut.text, task.axis_title, is_weighted ? "Sum of " + options.weight : "Entries"}),
                options.output);
    }
    draft.publish();
  }
  query.finish();
  return all;
}

}  // namespace skimdex
