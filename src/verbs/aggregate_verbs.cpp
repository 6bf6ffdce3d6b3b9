// The table of verbs: their parameters, and their results as JSON.
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/option_lists.h"
#include "verbs/print_results.h"

namespace skimdex::verbs {
namespace {

using enum Parameter::Type;

constexpr Parameter kBy{"by", kList, "One result for each sample, kind, version or other label", false, "LABEL,..."};
constexpr Parameter kExpression{"expr", kText, "A branch or an expression", true, "EXPR"};
constexpr Parameter kWeight{"weight", kText, "Sum this in place of counting", false, "EXPR"};

template <typename Result, typename ToJson>
Results each_as_json(ByGroup<Result> results, const ToJson& to_json) {
  Results all;
  for (Grouped<Result>& each : results) all.groups.push_back(std::move(each.labels));
  all.json_of = [own = std::move(results), to_json](std::size_t group) { return to_json(own[group].value); };
  return all;
}

Json tally_json(const Tally& tally) {
  return {{"entries", tally.entries}, {"weight", tally.weight}, {"squared_weight", tally.squared_weight}};
}

Json tallies_json(const std::vector<Tally>& tallies) {
  Json all = Json::array();
  for (const Tally& tally : tallies) all.push_back(tally_json(tally));
  return all;
}

Results run_count(const VerbCall& call) {
  return each_as_json(call.dataset.count_by(call.by(), call.cut, call.run),
                      [](std::uint64_t count) { return Json{{"count", count}}; });
}

Results run_cutflow(const VerbCall& call) {
  const std::vector<std::string> cuts = call.arguments.list("cuts");
  auto flows = call.dataset.cutflow_by(call.by(), cuts, call.arguments.text("weight"), call.cut, call.run);
  return each_as_json(std::move(flows), [cuts](const CutFlow& flow) {
    return Json{{"all", tally_json(flow.all)}, {"cuts", cuts}, {"passed", tallies_json(flow.passed)}};
  });
}

Results run_overlap(const VerbCall& call) {
  const Arguments& given = call.arguments;
  auto overlaps = call.dataset.overlap_by(call.by(), given.list("cuts"), given.text("weight"), call.cut, call.run);
  return each_as_json(std::move(overlaps), [](const Overlap& overlap) {
    Json both = Json::array();
    for (const std::vector<Tally>& row : overlap.both) both.push_back(tallies_json(row));
    return Json{{"cuts", overlap.cuts}, {"both", std::move(both)}};
  });
}

/// A front end that may write files adds `output` and `force` to the arguments.
Results run_histogram(const VerbCall& call) {
  const Arguments& given = call.arguments;
  if (given.has("range") && given.has("edges"))
    fail(ErrorCode::kBadRequest, "give {0}range or {0}edges, not both", given.prefix);
  const char* ends = given.has("range") ? "range" : "edges";
  const HistogramOptions options{given.number("bins"), numbers_in(given.list(ends), given.prefix + ends),
                                 given.text("weight"), given.text("output"), given.flag("force")};
  if (given.has("range") && options.edges.size() != 2)
    fail(ErrorCode::kBadRequest, "{}range takes two numbers, as in 0,200", given.prefix);
  ByGroup<Histogram> histograms;
  for (Histogram& each : call.dataset.histograms(given.text("expr"), call.by(), call.cut, options, call.run))
    histograms.push_back({each.labels, std::move(each)});
  return each_as_json(std::move(histograms), [](const Histogram& each) {
    return Json{{"edges", each.edges},
                {"bins", tallies_json(each.bins)},
                {"underflow", tally_json(each.underflow)},
                {"overflow", tally_json(each.overflow)},
                {"not_a_number", tally_json(each.not_a_number)}};
  });
}

Results run_range(const VerbCall& call) {
  const auto ranges = call.dataset.range_by(call.by(), call.arguments.text("expr"), call.cut, call.run);
  return each_as_json(ranges, [](const std::optional<ValueRange>& range) {
    return Json{{"least", range ? Json(range->least) : Json()}, {"greatest", range ? Json(range->greatest) : Json()}};
  });
}

Results run_sum(const VerbCall& call) {
  const auto sums = call.dataset.sum_by(call.by(), call.arguments.text("expr"), call.cut, call.run);
  return each_as_json(
      sums, [](const Total& sum) { return std::visit([](auto number) { return Json{{"sum", number}}; }, sum); });
}

Results run_explain(const VerbCall& call) {
  return each_as_json(ByGroup<Explanation>{{{}, call.dataset.explain(call.cut, call.run)}},
                      [](const Explanation& plan) {
                        Json terms = Json::array();
                        for (const Explanation::Term& term : plan.terms)
                          terms.push_back({{"text", term.text}, {"events_unindexed", term.events_unindexed}});
                        return Json{{"terms", std::move(terms)},           {"events", plan.events},
                                    {"candidates", plan.candidates},       {"events_to_read", plan.events_to_read},
                                    {"files_to_read", plan.files_to_read}, {"branches_to_read", plan.branches_to_read},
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
       .parameters = {kExpression,
                      kWeight,
                      kBy,
                      {"bins", kNumber, "By default about 20", false, "N"},
                      {"range", kList, "By default it takes in every finite value", false, "LOW,HIGH"},
                      {"edges", kList, "For bins of different widths", false, "A,B,C,..."}},
       .run = run_histogram,
       .print = print_histograms},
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
