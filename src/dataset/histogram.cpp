#include "dataset/histogram.h"

#include "aggregate/bin_counts.h"
#include "aggregate/sums.h"
#include "base/report.h"
#include "base/text.h"
#include "execute/remote.h"
#include "expr/binder.h"
#include "query/scope.h"
#include "skim/skim_history.h"

namespace skimdex {
namespace {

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

class Filler final : public Accumulator {
 public:
  explicit Filler(BinCounts& all) : all_(all), own_(all.emptied()) {}

  void add(Rows::Data& rows) override {
    const Value& values = rows.values[0];
    const Reals& numbers = to_reals(rows.values[0]);
    if (rows.values.size() == 1) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (values.state(i) == kPresent) own_.add(numbers[i]);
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
        own_.add(numbers[first + i], weight);
      }
    }
  }

  void merge() override { all_.add(own_); }

 private:
  BinCounts& all_;
  BinCounts own_;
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

Extremes extremes_of(Query& query, const Cut& cut, const RowColumn& column) {
  Extremes found;
  for_each_window(query, cut, 1, [&](const Selection&, const EventSet& passing) {
    accumulate(query, passing, {column}, [&] { return std::make_unique<RangeFinder>(found); });
  });
  return found;
}

Binning binning_of_values(Query& query, const Cut& cut, const RowColumn& column, std::uint64_t bins) {
  Binning::require_few(bins);
  Extremes found = extremes_of(query, cut, column);
  // The second pass then finds the selection remembered.
  query.cache().flush();
  if (found.least > found.greatest) found = {0, 0};
  return Binning::around(found.least, found.greatest, column.expr.kind != Kind::kReal, bins);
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

}  // namespace

Histogram Dataset::histogram(const std::string& expression, const Cut& cut, const HistogramOptions& options,
                             const RunOptions& run) const {
  return histograms(expression, {}, cut, options, run)[0];
}

Extremes find_extremes(Query& query, const RangeCall& call) {
  if (query.remote() != nullptr) return query.remote()->ask(call, query.run());
  return extremes_of(query, call.cut, number_column(query.snapshot(), call.expression));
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
    BinCounts contents(binning, call.is_for_root);
    for_each_window(query, within(call.cut, group), 1, [&](const Selection&, const EventSet& passing) {
      accumulate(query, passing, columns, [&] { return std::make_unique<Filler>(contents); });
    });
    filled.histograms.emplace_back(contents.histogram(is_weighted)).labels = group;
    if (!call.is_for_root) continue;
    const std::string name = call.by.empty() ? "hist" : "hist_" + group_name(group, call.by);
    filled.task.histograms.push_back(contents.stored_form(name, is_weighted));
  }
  return filled;
}

std::vector<Histogram> Dataset::histograms(const std::string& expression, const std::vector<std::string>& by,
                                           const Cut& cut, const HistogramOptions& options,
                                           const RunOptions& run) const {
  Query query(*state_, run);
  const bool is_for_root = lower_case(options.output).ends_with(".root");
  if (!options.output.empty()) {
    if (groups(by, cut).empty()) fail(ErrorCode::kBadRequest, "the cut rules out the labels of every file");
    if (!is_histogram_file(options.output)) {
      fail(ErrorCode::kBadRequest, "a histogram is saved as NAME.root or NAME.svg, and not as {}", options.output);
    }
    OutputGuard(query.snapshot()).check(options.output, options.force);
    if (is_for_root) query.workers().warm_up(1);
  }
  auto [all, task] =
      fill_histograms(query, {expression, by, cut, options.bins, options.edges, options.weight, is_for_root});
  if (!options.output.empty()) {
    const Draft draft(options.output, options.force);
    if (is_for_root)
      task.provenance =
          ResultHistory(*state_, cut, "hist", with_histogram({}, expression, options.weight)).provenance();
    draft_histograms(all, std::move(task), options, draft, query.workers());
    draft.publish();
  }
  query.finish();
  return all;
}

}  // namespace skimdex
