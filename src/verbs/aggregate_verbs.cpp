// The table of verbs: their parameters, and their results as JSON.
#include <nlohmann/json.hpp>

#include "analysis/histogram_json.h"
#include "verbs/fill_verbs.h"
#include "verbs/print_results.h"

namespace skimdex::verbs {
namespace {

using enum Parameter::Type;

constexpr Parameter kBy{"by", kList, "One result for each sample, kind, version or other label", false, "LABEL,..."};
constexpr Parameter kExpression{"expr", kText, "A branch or an expression", true, "EXPR"};
constexpr Parameter kLog{"log", kFlag, "Give pictures a log scale"};
constexpr Parameter kWeight{"weight", kText, "Sum this in place of counting", false, "EXPR"};

template <typename Result, typename ToJson>
Results each_as_json(const VerbCall& call, ByGroup<Result> results, const ToJson& to_json) {
  Results all{call.by()};
  for (Grouped<Result>& each : results) all.groups.push_back(std::move(each.labels));
  all.json_of = [own = std::move(results), to_json](std::size_t group) { return to_json(own[group].value); };
  return all;
}

Results run_count(const VerbCall& call) {
  return each_as_json(call, call.dataset.count_by(call.by(), call.cut, call.run),
                      [](std::uint64_t count) { return Json{{"count", count}}; });
}

Results run_cutflow(const VerbCall& call) {
  const std::vector<std::string> cuts = call.arguments.list("cuts");
  auto flows = call.dataset.cutflow_by(call.by(), cuts, call.arguments.text("weight"), call.cut, call.run);
  return each_as_json(call, std::move(flows), [cuts](const CutFlow& flow) {
    return Json{{"all", analysis::json_of(flow.all)}, {"cuts", cuts}, {"passed", tallies_json(flow.passed)}};
  });
}

Results run_overlap(const VerbCall& call) {
  const Arguments& given = call.arguments;
  auto overlaps = call.dataset.overlap_by(call.by(), given.list("cuts"), given.text("weight"), call.cut, call.run);
  return each_as_json(call, std::move(overlaps), [](const Overlap& overlap) {
    Json both = Json::array();
    for (const std::vector<Tally>& row : overlap.both) both.push_back(tallies_json(row));
    return Json{{"cuts", overlap.cuts}, {"both", std::move(both)}};
  });
}

Results run_histogram(const VerbCall& call) {
  const HistogramRequest request(call);
  if (request.axes.size() > 1) return request.fill_several_axes();
  ByGroup<Histogram> histograms;
  for (Histogram& each :
       call.dataset.histograms(request.axes[0].of.text, request.by, call.cut, request.options, call.run))
    histograms.push_back({each.labels, std::move(each)});
  Results results = each_as_json(call, std::move(histograms), [](const Histogram& each) {
    return Json{{"edges", each.edges},
                {"bins", tallies_json(each.bins)},
                {"underflow", analysis::json_of(each.underflow)},
                {"overflow", analysis::json_of(each.overflow)},
                {"not_a_number", analysis::json_of(each.not_a_number)}};
  });
  results.by = request.by;
  return results;
}

Results run_range(const VerbCall& call) {
  const auto ranges = call.dataset.range_by(call.by(), call.arguments.text("expr"), call.cut, call.run);
  return each_as_json(call, ranges, [](const std::optional<ValueRange>& range) {
    return Json{{"least", range ? Json(range->least) : Json()}, {"greatest", range ? Json(range->greatest) : Json()}};
  });
}

Results run_sum(const VerbCall& call) {
  const auto sums = call.dataset.sum_by(call.by(), call.arguments.text("expr"), call.cut, call.run);
  return each_as_json(
      call, sums, [](const Total& sum) { return std::visit([](auto number) { return Json{{"sum", number}}; }, sum); });
}

Results run_explain(const VerbCall& call) {
  return each_as_json(call, ByGroup<Explanation>{{{}, call.dataset.explain(call.cut, call.run)}},
                      [](const Explanation& plan) {
                        Json terms = Json::array();
                        for (const Explanation::Term& term : plan.terms)
                          terms.push_back({{"text", term.text},
                                           {"events_unindexed", term.events_unindexed},
                                           {"uses_cache", term.uses_cache},
                                           {"reads_files", term.reads_files}});
                        return Json{{"terms", std::move(terms)},
                                    {"events", plan.events},
                                    {"candidates", plan.candidates},
                                    {"events_to_read", plan.events_to_read},
                                    {"files_to_read", plan.files_to_read},
                                    {"branches_to_read", plan.branches_to_read},
                                    {"events_from_cache", plan.events_from_cache},
                                    {"branches_from_cache", plan.branches_from_cache},
                                    {"vector_target", plan.vector_target}};
                      });
}

}  // namespace

const std::vector<Verb>& aggregate_verbs() {
  static const std::vector<Verb> kVerbs{
      {.name = "count",
       .summary = "Count the events that pass a cut",
       .example = "count d.skx 'HLT_IsoMu20 && Sum$(Jet_pt > 30) >= 2'",
       .parameters = {kBy},
       .run = run_count,
       .print = [](const auto& results, const auto&, Report& report) { report.print_fields(results, {"count"}); }},
      {.name = "cutflow",
       .summary = "Count the events left after each cut in turn",
       .example = "cutflow d.skx HLT_IsoMu20 'nJet >= 4' --weight genWeight",
       .parameters = {{"cuts", kWords, "The cuts, in their order", true, "CUT"}, kWeight, kBy},
       .run = run_cutflow,
       .print = print_cutflows},
      {.name = "overlap",
       .summary = "Count the events that pass each pair of cuts",
       .example = "overlap d.skx 'HLT_Mu1?' HLT_IsoMu20",
       .parameters = {{"cuts", kList, "Cuts, or globs of flags such as 'HLT_Mu*'", true, "CUT"}, kWeight, kBy},
       .run = run_overlap,
       .print = print_overlaps},
      {.name = "hist",
       .summary = "Fill a histogram",
       .example = "hist d.skx MET_pt 'nJet >= 4' --range 0,200 -o met.svg",
       .parameters = {{"expr", kText, "A branch or an expression; Y:X or Z:Y:X for more axes", true, "EXPR"},
                      kWeight,
                      kBy,
                      {"bins", kList, "By default about 20; NX,NY for more axes", false, "N"},
                      {"range", kList, "By default it takes in every finite value; that of X comes first", false,
                       "LOW,HIGH"},
                      {"edges", kList, "For bins of different widths", false, "A,B,C,..."},
                      {"stack", kFlag, "In a picture, stack the simulated samples under the data"},
                      kLog},
       .run = run_histogram,
       .print = print_histograms,
       .output = "A .root, .pdf, .svg or .png file to write"},
      {.name = "fill",
       .summary = "Fill all histograms of an analysis file, in one pass",
       .example = "fill d.skx analysis.yaml -o histograms.root --plots plots",
       .parameters = {{"analysis", kFileText, "The analysis, in YAML", true, "FILE.yaml"},
                      {"by", kList, "Groups in place of the file's", false, "LABEL,..."},
                      {"names", kText, "The pattern of names in a ROOT file, in place of the file's", false, "PATTERN"},
                      {"plots", kText, "A folder for a plot of each histogram in each region", false, "FOLDER", true},
                      {"plot_format", kText, "Of the plots; by default pdf", false, "pdf|svg|png"},
                      kLog,
                      {"cutflows", kFlag, "Print only the cut flows of the regions", false, "", true}},
       .run = run_fill,
       .print = print_fill,
       .output = "A .root file to write"},
      {.name = "range",
       .summary = "Find the least and the greatest finite value",
       .example = "range d.skx Jet_pt 'nJet >= 4'",
       .parameters = {kExpression, kBy},
       .run = run_range,
       .print = [](const auto& results, const auto&,
                   Report& report) { report.print_fields(results, {"least", "greatest"}); }},
      {.name = "sum",
       .summary = "Add up the values of an expression",
       .example = "sum d.skx genWeight HLT_IsoMu20",
       .parameters = {kExpression, kBy},
       .run = run_sum,
       .print = [](const auto& results, const auto&, Report& report) { report.print_fields(results, {"sum"}); }},
      {.name = "explain",
       .summary = "Show which terms the index answers, and what must be read",
       .example = "explain d.skx 'nJet >= 4 && Jet_pt[0] > 100'",
       .run = run_explain,
       .print = print_explanation},
  };
  return kVerbs;
}

}  // namespace skimdex::verbs
