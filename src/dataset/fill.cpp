// Analyses: reading their files, and filling all their histograms.
#include "analysis/descriptions.h"
#include "analysis/fill_outputs.h"
#include "analysis/language.h"
#include "analysis/reading.h"
#include "base/report.h"
#include "base/text.h"
#include "base/waiting.h"
#include "dataset/access.h"
#include "dataset/run_sink.h"
#include "execute/sink_pass.h"

namespace skimdex {
namespace {

using aggregate::FillSink;

void choose_edges(analysis::FillPlan& plan, execute::Executor& executor) {
  FillSink finder = plan.sink;
  finder.finds_ranges = true;
  FillSink::State all = finder.start();
  for (const auto& [labels, state] : dataset::run_sink(executor, finder, plan.cut, plan.by)) all.merge(state);
  // Flushing lets the second pass find the selection in the cache.
  executor.cache().flush();
  plan.choose_edges(all.ranges);
}

/// Returns an empty histogram for each booking.
std::vector<FilledHistogram> models_of(const Analysis& analysis, const FillSink& sink,
                                       const tag_index::Snapshot& snapshot) {
  std::vector<FilledHistogram> models;
  for (const Analysis::Histogram& histogram : analysis.histograms) {
    const FillSink::Booking& booking = sink.bookings[models.size()];
    FilledHistogram& model = models.emplace_back(FilledHistogram{histogram.name.text});
    for (const Analysis::Axis& axis : histogram.axes) {
      const aggregate::Binning& binning = booking.axes[model.axes.size()].binning;
      model.axes.push_back({axis.of.text.substr(0, analysis::kMaxTextBytes), axis.label,
                            axis.unit.empty() ? analysis::unit_of(axis.of.text, snapshot) : axis.unit, binning.edges(),
                            binning.is_even()});
    }
    model.cells.resize(booking.cells());
  }
  return models;
}

void add_group(const analysis::FillPlan& plan, const std::vector<FilledHistogram>& models,
               const Grouped<FillSink::State>& group, bool is_simulated, Filled& filled) {
  const auto tally_of = [&](const aggregate::Counter& counter) { return counter.tally(filled.is_weighted); };
  auto counters = group.value.histograms.begin();
  for (std::size_t i = 0; i < models.size(); ++i) {
    for (const std::size_t region : plan.regions_of_histograms[i]) {
      for (const Analysis::Variation& variation : plan.sink.variations) {
        FilledHistogram& own = filled.histograms.emplace_back(models[i]);
        std::tie(own.region, own.variation, own.labels, own.is_simulated) =
            std::tie(plan.regions[region].name, variation.name.text, group.labels, is_simulated);
        const std::vector<aggregate::Counter>& cells = *counters++;
        if (cells.empty()) continue;
        if (cells.size() != own.cells.size() + 1) fail(ErrorCode::kDamaged, "a result has the wrong number of bins");
        std::transform(cells.begin(), cells.end() - 1, own.cells.begin(), tally_of);
        own.not_a_number = tally_of(cells.back());
      }
    }
  }
  for (const analysis::FillPlan::Region& region : plan.regions) {
    CutFlow flow{tally_of(group.value.stages[region.stages[0]])};
    for (const std::uint32_t stage : std::span(region.stages).subspan(1))
      flow.passed.push_back(tally_of(group.value.stages[stage]));
    filled.cutflows.push_back({region.name, group.labels, region.steps, std::move(flow)});
  }
}

void warn_of_uneven_steps(const FillSink& sink, const ByGroup<FillSink::State>& states, const RunOptions& run) {
  for (std::uint32_t step = 0; step < sink.steps.size(); ++step) {
    if (std::ranges::none_of(states, [&](const auto& group) { return group.value.uneven_steps.contains(step); }))
      continue;
    notify(run,
           "warning: arrays of different lengths are paired by position, up to the shorter, in: {}\nTo ask for one "
           "element of each, write Any(…) && Any(…)",
           sink.steps[step].cut.text);
  }
}

}  // namespace

Analysis parse_analysis(const std::string& yaml, const std::string& origin) { return analysis::parse(yaml, origin); }

void read_tables(Analysis& analysis, const std::string& folder, const RunOptions& run) {
  analysis::load_tables(analysis, folder, run);
}

Analysis read_analysis(const std::string& path, const RunOptions& run) {
  Analysis analysis = parse_analysis(read_named_file(path), path);
  read_tables(analysis, std::filesystem::path(path).parent_path(), run);
  return analysis;
}

const FilledHistogram& Filled::at(const std::string& name, const std::string& region, const std::string& variation,
                                  const Labels& labels) const {
  const auto found = std::ranges::find_if(histograms, [&](const FilledHistogram& each) {
    return each.name == name && each.region == region && each.variation == variation && each.labels == labels;
  });
  if (found != histograms.end()) return *found;
  fail(ErrorCode::kBadRequest, "there is no histogram {} in the region {} and the variation {}{}", name, region,
       variation, labels.empty() ? ", without labels" : ", with " + labels_text(labels));
}

Filled Dataset::fill(const Analysis& analysis, const Cut& cut, const FillOptions& options,
                     const RunOptions& run) const {
  const ScopedWaitCallback cancellable(run);
  const execute::OpenDataset dataset = state_->for_cut(cut, run).with_language(
      analysis::with_names_of(analysis, {.dialect = state_->snapshot->catalog().dialect()}));
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, run);
  analysis::FillPlan plan(analysis, cut, *dataset.snapshot,
                          dataset.is_in_server || dataset.remote
                              ? execute::kMaxStateBytesInServer / sizeof(aggregate::Counter)
                              : FillSink::kMaxCells);
  analysis::FillOutputs outputs(analysis, plan, options, *executor);
  if (plan.needs_ranges()) choose_edges(plan, *executor);
  const ByGroup<FillSink::State> states = dataset::run_sink(*executor, plan.sink, plan.cut, plan.by);

  const analysis::GroupKinds kinds(*dataset.snapshot, plan.cut, plan.by);
  const std::vector<FilledHistogram> models = models_of(analysis, plan.sink, *dataset.snapshot);
  Filled filled{.groups = plan.groups, .is_weighted = plan.sink.is_weighted()};
  for (std::size_t i = 0; i < states.size(); ++i) add_group(plan, models, states[i], kinds.are_simulated[i], filled);
  outputs.write(filled, cut);
  executor->finish();
  warn_of_uneven_steps(plan.sink, states, run);
  if (kinds.are_mixed)
    notify(run, "warning: these histograms add data to simulation; group them by a label such as sample");
  return filled;
}

}  // namespace skimdex
