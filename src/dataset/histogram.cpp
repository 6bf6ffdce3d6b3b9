// Histograms: the choice of their bins, and their files.
#include "analysis/descriptions.h"
#include "analysis/histogram_file.h"
#include "base/report.h"
#include "base/text.h"
#include "dataset/access.h"
#include "dataset/run_sink.h"
#include "expr/binder.h"
#include "skim/skim_history.h"

namespace skimdex {
namespace {

/// Chooses edges that take in every finite value of all groups, which needs a pass of its own.
aggregate::Binning binning_of_values(execute::Executor& executor, const query::RowColumn& column, const Cut& cut,
                                     const std::vector<std::string>& by, std::uint64_t bins) {
  aggregate::Binning::require_bin_count(bins);
  aggregate::RangeSink::State all;
  for (const auto& [labels, state] : dataset::run_sink(executor, aggregate::RangeSink{column.text}, cut, by))
    all.merge(state);
  // Flushing lets the second pass find the selection in the cache.
  executor.cache().flush();
  const ValueRange range = aggregate::RangeSink::result(all).value_or(ValueRange());
  return aggregate::Binning::around(range.least, range.greatest, column.expr.kind != expr::Kind::kReal, bins);
}

/// Returns whether `cut` tests the very elements that `values` has, so that it could be a mask for them. A cut on muons
/// is none for jets.
bool could_choose_elements(const expr::Expr& cut, const expr::Expr& values, const expr::Catalog& catalog) {
  if (!cut.is_array || !values.is_array) return false;
  std::set<std::string> families;
  const auto note_families = [&](const auto& self, const expr::Expr& node) -> void {
    if (!node.is_array) return;
    if (node.op == expr::Op::kColumn) {
      // Vectors that have no counter belong together by the start of their names.
      const std::string& group = catalog.forms(node.text).at(0)->length_group;
      const std::size_t separator = node.text.find_first_of("._");
      families.insert(separator != std::string::npos ? node.text.substr(0, separator)
                      : group == node.text           ? ""
                                                     : group);
    }
    for (const expr::Expr& arg : node.args) self(self, arg);
  };
  note_families(note_families, cut);
  note_families(note_families, values);
  return families.size() == 1;
}

void write_histograms(analysis::HistogramFile& file, const aggregate::HistogramSink& sink,
                      const ByGroup<aggregate::HistogramSink::State>& states, const std::vector<std::string>& by,
                      const Cut& cut, const HistogramOptions& options, const execute::OpenDataset& dataset) {
  const analysis::GroupKinds kinds(*dataset.snapshot, cut, by);
  const std::string unit = analysis::unit_of(sink.expression, *dataset.snapshot);
  for (std::size_t i = 0; const auto& [labels, state] : states) {
    FilledHistogram filled = analysis::as_filled(sink, state);
    filled.labels = labels;
    filled.is_simulated = kinds.are_simulated[i++];
    filled.axes[0].unit = unit;
    file.add(filled, by.empty() ? "hist" : "hist_" + query::group_name(labels, by), cut.text, sink.is_weighted(),
             &state);
  }
  std::optional<tag_index::NewProvenance> provenance;
  if (sink.keeps_moments)
    provenance = skim::ResultHistory(dataset, cut, "hist", analysis::with_histogram({}, sink)).provenance();
  file.write({.title = cut.text,
              .quantity = sink.is_weighted() ? "Weighted entries" : "Entries",
              .stack = options.stack,
              .log = options.log},
             std::move(provenance));
  file.publish();
}

}  // namespace

Histogram Dataset::histogram(const std::string& expression, const Cut& cut, const HistogramOptions& options,
                             const RunOptions& run) const {
  return histograms(expression, {}, cut, options, run)[0];
}

std::vector<Histogram> Dataset::histograms(const std::string& expression, const std::vector<std::string>& by,
                                           const Cut& cut, const HistogramOptions& options,
                                           const RunOptions& run) const {
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(state_->for_cut(cut, run), run);
  const tag_index::Snapshot& snapshot = executor->snapshot();
  const bool is_for_root = analysis::is_root_histogram_file(options.output);
  std::optional<analysis::HistogramFile> file;
  if (!options.output.empty()) {
    if (groups(by, cut).empty()) fail(ErrorCode::kBadRequest, "the cut rules out the labels of every file");
    output::OutputGuard guard(snapshot);
    analysis::require_histogram_file(options.output, options.force, guard);
    file.emplace(options.output, options.force, executor->workers());
  }
  const query::RowColumn column = aggregate::histogram_columns(snapshot, expression, options.weight)[0];
  if (could_choose_elements(expr::compile_cut(cut.text, snapshot.catalog()), column.expr, snapshot.catalog())) {
    notify(run,
           "warning: a cut chooses whole events, unlike in TTree::Draw. To choose elements, make a histogram of {}",
           shell_quoted(fmt::format("({})[{}]", expression, cut.text)));
  }
  aggregate::Binning binning =
      options.edges.empty() ? binning_of_values(*executor, column, cut, by, options.bins) : aggregate::Binning(options);
  const aggregate::HistogramSink sink{expression, options.weight, std::move(binning), is_for_root};
  const ByGroup<aggregate::HistogramSink::State> states = dataset::run_sink(*executor, sink, cut, by);

  if (file) write_histograms(*file, sink, states, by, cut, options, *state_);
  executor->finish();
  std::vector<Histogram> all;
  for (const auto& [labels, state] : states) all.emplace_back(sink.result(state)).labels = labels;
  return all;
}

}  // namespace skimdex
