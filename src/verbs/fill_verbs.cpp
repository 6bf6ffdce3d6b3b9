#include "verbs/fill_verbs.h"

#include <nlohmann/json.hpp>

#include "analysis/histogram_json.h"
#include "analysis/plotter.h"
#include "base/option_lists.h"
#include "base/text.h"
#include "dataset/access.h"
#include "expr/parser.h"

namespace skimdex::verbs {
namespace {

void set_bins(const Arguments& given, std::vector<Analysis::Axis>& axes) {
  const std::vector<std::string> counts = given.list("bins");
  if (counts.size() > 1 && counts.size() != axes.size())
    fail(ErrorCode::kBadRequest, "{0}bins takes one number, or one for each axis; {0}edges takes edges", given.prefix);
  for (std::size_t i = 0; i < axes.size() && !counts.empty(); ++i)
    axes[i].bins = Arguments{{{"bins", {counts[i % counts.size()]}}}, given.prefix}.number("bins");
  if (given.has("range") && given.has("edges"))
    fail(ErrorCode::kBadRequest, "give {0}range or {0}edges, not both", given.prefix);
  axes[0].edges = numbers_in(given.list("edges"), given.prefix + "edges");
  if (axes.size() > 1 && !axes[0].edges.empty())
    fail(ErrorCode::kBadRequest, "{}edges is for one axis; in an analysis file, each axis can have its own",
         given.prefix);
  if (!given.has("range")) return;
  const std::vector<double> ends = numbers_in(given.list("range"), given.prefix + "range");
  if (ends.size() != 2 * axes.size()) {
    fail(ErrorCode::kBadRequest, "{}range takes two numbers{}", given.prefix,
         axes.size() == 1 ? ", as in 0,200" : " for each axis, from x on, as in 0,200,-3,3");
  }
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i].edges = {ends[2 * i], ends[2 * i + 1]};
}

/// Returns the part of `all` for one group, as each has equally many.
template <typename Item>
std::span<const Item> part_for_group(const std::vector<Item>& all, std::size_t group, std::size_t groups) {
  return std::span(all).subspan(all.size() / groups * group, all.size() / groups);
}

/// Adds a group's histograms and cut flows to `own`.
Json with_group(Json own, const Filled& filled, std::size_t group) {
  own["weighted"] = filled.is_weighted;
  for (const FilledHistogram& histogram : part_for_group(filled.histograms, group, filled.groups.size()))
    own["histograms"].push_back(analysis::json_of(histogram));
  for (const RegionFlow& each : part_for_group(filled.cutflows, group, filled.groups.size())) {
    own["cutflows"].push_back({{"region", each.region},
                               {"all", analysis::json_of(each.flow.all)},
                               {"cuts", each.steps},
                               {"passed", tallies_json(each.flow.passed)}});
  }
  return own;
}

}  // namespace

Json tallies_json(const std::vector<Tally>& tallies) {
  Json all = Json::array();
  for (const Tally& tally : tallies) all.push_back(analysis::json_of(tally));
  return all;
}

HistogramRequest::HistogramRequest(const VerbCall& own_call) : call(own_call), by(own_call.by()) {
  const Arguments& given = call.arguments;
  for (std::string& text : expr::split_axes(given.text("expr"))) axes.push_back({std::move(text)});
  set_bins(given, axes);
  options = {axes[0].bins,        axes[0].edges,       given.text("weight"), given.text("output"),
             given.flag("force"), given.flag("stack"), given.flag("log")};
  if ((options.stack || options.log) && analysis::picture_format_of(options.output).empty())
    fail(ErrorCode::kBadRequest,
         "{0}stack and {0}log are for a picture; name an output that ends in .pdf, .svg or .png", given.prefix);
  if (options.stack && by.empty() &&
      dataset::opened(call.dataset).snapshot->catalog().label(expr::kSampleLabel) != nullptr)
    by = {expr::kSampleLabel};
}

Results HistogramRequest::fill_several_axes() const {
  Analysis analysis{.by = {by.begin(), by.end()}};
  analysis.histograms.push_back({.name = "hist", .axes = axes, .factor = options.weight});
  analysis.names = by.empty() ? "hist" : "hist_{group}";
  const FillOptions outputs{
      .output = options.output, .stack = options.stack, .log = options.log, .force = options.force};
  const auto filled = std::make_shared<const Filled>(call.dataset.fill(analysis, call.cut, outputs, call.run));
  return {by, filled->groups, [filled](std::size_t group) { return analysis::json_of(filled->histograms[group]); }};
}

Results run_fill(const VerbCall& call) {
  const Arguments& given = call.arguments;
  const std::string path = given.text("analysis_path");
  Analysis analysis =
      path.empty() ? parse_analysis(given.text("analysis")) : parse_analysis(given.text("analysis"), path);
  if (given.has("analysis_path")) read_tables(analysis, std::filesystem::path(path).parent_path(), call.run);
  if (const std::vector<std::string> by = call.by(); !by.empty()) analysis.by.assign(by.begin(), by.end());
  if (!given.text("names").empty()) analysis.names = given.text("names");
  FillOptions options{.output = given.text("output"),
                      .plots = given.text("plots"),
                      .log = given.flag("log"),
                      .force = given.flag("force")};
  if (given.has("stack")) options.stack = given.flag("stack");
  if (given.has("plot_format")) options.plot_format = given.text("plot_format");
  const auto filled = std::make_shared<const Filled>(call.dataset.fill(analysis, call.cut, options, call.run));
  Json style{{"title", analysis.title}, {"legend", Json::object()}, {"with_log_scale", Json::array()}};
  for (const Analysis::Histogram& histogram : analysis.histograms) {
    if (histogram.log || options.log) style["with_log_scale"].push_back(histogram.name.text);
  }
  for (const auto& [group, label] : analysis.legend) style["legend"][group] = label;
  Results results{{}, filled->groups, [filled, style](std::size_t group) { return with_group(style, *filled, group); }};
  for (const Analysis::Text& label : analysis.by) {
    if (std::ranges::count(results.by, label.text) == 0) results.by.push_back(label.text);
  }
  return results;
}

}  // namespace skimdex::verbs
