// Histograms: the choice of their bins, and their files.
#include "aggregate/histogram_file.h"
#include "base/report.h"
#include "base/text.h"
#include "dataset/access.h"
#include "dataset/run_sink.h"
#include "expr/binder.h"
#include "skim/skim_history.h"

namespace skimdex {
namespace {

/// Chooses edges that take in every finite value of all groups, which needs a pass of its own.
Binning binning_of_values(Executor& executor, const RowColumn& column, const Cut& cut,
                          const std::vector<std::string>& by, std::uint64_t bins) {
  Binning::require_few(bins);
  RangeSink::State all;
  for (const auto& [labels, state] : run_sink(executor, RangeSink{column.text}, cut, by)) all.merge(state);
  // The second pass then finds the selection remembered.
  executor.cache().flush();
  const ValueRange range = RangeSink::result(all).value_or(ValueRange());
  return Binning::around(range.least, range.greatest, column.expr.kind != Kind::kReal, bins);
}

/// Returns the expression, with the profile's unit if it is one name.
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

std::vector<Histogram> Dataset::histograms(const std::string& expression, const std::vector<std::string>& by,
                                           const Cut& cut, const HistogramOptions& options,
                                           const RunOptions& run) const {
  const std::unique_ptr<Executor> executor = Executor::of(*state_, run);
  const Snapshot& snapshot = executor->snapshot();
  const bool is_for_root = is_root_histogram_file(options.output);
  if (!options.output.empty()) {
    if (groups(by, cut).empty()) fail(ErrorCode::kBadRequest, "the cut rules out the labels of every file");
    if (!is_histogram_file(options.output))
      fail(ErrorCode::kBadRequest, "a histogram is saved as NAME.root or NAME.svg, and not as {}", options.output);
    OutputGuard(snapshot).check(options.output, options.force);
    if (is_for_root) executor->workers().warm_up(1);
  }
  const RowColumn column = histogram_columns(snapshot, expression, options.weight)[0];
  if (column.expr.is_array && compile_cut(cut.text, snapshot.catalog()).is_array) {
    notify(run,
           "warning: a cut chooses whole events, unlike in TTree::Draw. To choose elements, make a histogram of {}",
           shell_quoted(fmt::format("({})[{}]", expression, cut.text)));
  }
  Binning binning =
      options.edges.empty() ? binning_of_values(*executor, column, cut, by, options.bins) : Binning(options);
  const HistogramSink sink{expression, options.weight, std::move(binning), is_for_root};
  const ByGroup<HistogramSink::State> states = run_sink(*executor, sink, cut, by);

  if (!options.output.empty()) {
    HistogramFile file(sink, cut.text, axis_title(expression, column.expr, snapshot));
    for (const auto& [labels, state] : states)
      file.add(state, by.empty() ? "hist" : "hist_" + group_name(labels, by), labels);
    std::optional<NewProvenance> provenance;
    if (is_for_root) provenance = ResultHistory(*state_, cut, "hist", with_histogram({}, sink)).provenance();
    const Draft draft(options.output, options.force);
    file.write(options.output, draft, std::move(provenance), executor->workers());
    draft.publish();
  }
  executor->finish();
  std::vector<Histogram> all;
  for (const auto& [labels, state] : states) all.emplace_back(sink.result(state)).labels = labels;
  return all;
}

}  // namespace skimdex
