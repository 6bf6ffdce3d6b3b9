// The routes that answer the questions of the page: who is signed in, what a change shows, and what branches hold.
#include <nlohmann/json.hpp>

#include "analysis/fill_plan.h"
#include "analysis/histogram_json.h"
#include "analysis/language.h"
#include "base/error_context.h"
#include "base/tree_paths.h"
#include "dataset/run_sink.h"
#include "execute/sink_pass.h"
#include "server/routes.h"
#include "tasks/task_queue.h"
#include "verbs/fill_verbs.h"

namespace skimdex::server {
namespace {

constexpr std::uint64_t kBinsInGivenRange = 40;
constexpr double kMaxWholeNumberBins = 100;
constexpr std::size_t kMaxTitledFiles = 8;

/// Gives bins to the axes that have a range and none. Small integers get a bin for each value.
void choose_bins(Analysis::Axis& axis, bool is_real) {
  if (axis.bins != 0 || axis.edges.size() != 2) return;
  const double width = axis.edges[1] - axis.edges[0];
  const bool has_unit_bins = !is_real && width >= 1 && width <= kMaxWholeNumberBins && width == std::floor(width);
  axis.bins = has_unit_bins ? static_cast<std::uint64_t>(width) : kBinsInGivenRange;
}

/// Gives the axes that have no range one that takes in the values of `region`, whichever regions they are filled in.
void choose_ranges(Analysis& analysis, const std::string& region, const execute::OpenDataset& dataset,
                   const RunOptions& run) {
  Analysis narrowed = analysis;
  for (Analysis::Histogram& histogram : narrowed.histograms) {
    if (!region.empty()) histogram.regions = {Analysis::Text(region)};
  }
  analysis::FillPlan plan(narrowed, {}, *dataset.snapshot,
                          execute::kMaxStateBytesInServer / sizeof(aggregate::Counter));
  if (!plan.needs_ranges()) return;
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, run);
  aggregate::FillSink finder = plan.sink;
  finder.finds_ranges = true;
  const aggregate::FillSink::State found = dataset::run_sink(*executor, finder, plan.cut, {})[0].value;
  executor->cache().flush();
  plan.choose_edges(found.ranges);
  auto range = found.ranges.begin();
  for (std::size_t i = 0; i < analysis.histograms.size(); ++i) {
    std::vector<Analysis::Axis>& axes = analysis.histograms[i].axes;
    for (std::size_t k = 0; k < axes.size(); ++k, ++range) {
      if (!axes[k].edges.empty()) continue;
      const std::vector<double>& edges = plan.sink.bookings[i].axes[k].binning.edges();
      // A screen has room for twice the bins that a terminal gets.
      const bool is_refined = axes[k].bins == 0 && range->has_reals && axes.size() == 1;
      axes[k].bins = (edges.size() - 1) * (is_refined ? 2 : 1);
      axes[k].edges = {edges.front(), edges.back()};
    }
  }
}

verbs::Json groups_json(const Filled& filled) {
  verbs::Json groups = verbs::Json::array();
  auto histogram = filled.histograms.begin();
  auto cutflow = filled.cutflows.begin();
  for (const Labels& labels : filled.groups) {
    verbs::Json& group = groups.emplace_back();
    group["labels"] = labels;
    for (; histogram != filled.histograms.end() && histogram->labels == labels; ++histogram)
      group["histograms"].push_back(analysis::json_of(*histogram));
    for (; cutflow != filled.cutflows.end() && cutflow->labels == labels; ++cutflow) {
      verbs::Json& tallies = group["cutflows"][cutflow->region] = verbs::tallies_json(cutflow->flow.passed);
      tallies.insert(tallies.begin(), analysis::json_of(cutflow->flow.all));
    }
  }
  return groups;
}

}  // namespace

HttpResponse answer_user(Exchange& exchange) {
  return {200,
          kJson,
          fmt::format("{{\"user\":{}}}\n", exchange.user.empty() ? "null" : json_quoted(exchange.user)),
          {{"Cache-Control", "no-store"}}};
}

HttpResponse answer_explore(Exchange& exchange) {
  return spooled(exchange, kJson, [&](RequestJob& job) {
    const Dataset plain = exchange.open(job);
    Analysis analysis = parse_analysis(exchange.text("analysis"));
    const execute::OpenDataset named = dataset::opened(plain).with_language(analysis::with_names_of(analysis, {}));
    verbs::Json answer;
    for (Analysis::Histogram& histogram : analysis.histograms) {
      for (Analysis::Axis& axis : histogram.axes) {
        const expr::Expr value = with_error_context(
            axis.of.origin, [&] { return query::number_column(*named.snapshot, axis.of.text).expr; });
        answer["arrays"][histogram.name.text].push_back(value.is_array);
        choose_bins(axis, value.kind == expr::Kind::kReal);
      }
    }
    choose_ranges(analysis, exchange.text("ranges_from"), named, job.run());
    answer["groups"] = groups_json(plain.fill(analysis, {}, {}, job.run()));
    job.write(line_of(answer));
  });
}

HttpResponse answer_titles(Exchange& exchange) {
  return spooled(exchange, kJson, [&](RequestJob& job) {
    const Dataset opened = exchange.open(job);
    const execute::OpenDataset& dataset = dataset::opened(opened);
    std::map<std::string, std::string> titles;
    // A site has no files to read them from.
    if (!dataset.remote) {
      const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, job.run());
      std::set<std::uint64_t> layouts;
      const auto read = [&](const tag_index::Extent& extent) {
        const tag_index::FileRecord file = dataset.snapshot->read_file(extent.first_file);
        if (!layouts.insert(file.tree->layout).second) return;
        const tasks::TitlesTask task{file.source, model_tree(*file.tree).path};
        tasks::Reply reply = tasks::run_task(executor->workers(), task, file.source.address);
        titles.merge(std::get<tasks::TitlesReply>(reply).by_branch);
      };
      dataset.snapshot->for_each_extent(read, tag_index::kEverything,
                                        [&](const auto&...) { return layouts.size() < kMaxTitledFiles; });
      executor->finish();
    }
    job.write(line_of({{"titles", titles}}));
  });
}

}  // namespace skimdex::server
