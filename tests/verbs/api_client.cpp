// The C++ front end of test_front_ends.py. It takes one call as JSON, makes it through the public headers, and prints
// the answer in the form that HTTP gives.
#include <iostream>
#include <nlohmann/json.hpp>

#include "skimdex/dataset.h"

namespace skimdex {
namespace {

using Json = nlohmann::json;
using Names = std::vector<std::string>;

Json json_of(std::uint64_t count) { return {{"count", count}}; }
Json json_of(const Total& sum) {
  return std::visit([](auto number) { return Json{{"sum", number}}; }, sum);
}
Json json_of(const std::optional<ValueRange>& range) {
  return {{"least", range ? Json(range->least) : Json()}, {"greatest", range ? Json(range->greatest) : Json()}};
}
Json json_of(const Tally& tally) {
  return {{"entries", tally.entries}, {"weight", tally.weight}, {"squared_weight", tally.squared_weight}};
}
template <typename Item>
Json json_of(const std::vector<Item>& items) {
  Json all = Json::array();
  for (const Item& item : items) all.push_back(json_of(item));
  return all;
}
Json json_of(const CutFlow& flow) { return {{"all", json_of(flow.all)}, {"passed", json_of(flow.passed)}}; }
Json json_of(const Overlap& overlap) { return {{"cuts", overlap.cuts}, {"both", json_of(overlap.both)}}; }
Json json_of(const Histogram& histogram) {
  return {{"edges", histogram.edges},
          {"bins", json_of(histogram.bins)},
          {"underflow", json_of(histogram.underflow)},
          {"overflow", json_of(histogram.overflow)}};
}

class Call {
 public:
  explicit Call(Json call) : call_(std::move(call)), run_{.scheduler = text("scheduler")}, dataset_(open("dataset")) {
    cut_.text = text("cut");
    if (call_.contains("mask")) cut_.mask = read_mask(text("mask"));
    cut_.masks_only_data = call_.value("mask_data", false);
    if (call_.contains("shard")) cut_.shard = {call_["shard"][0], call_["shard"][1]};
  }

  Json answer() {
    const std::string verb = text("verb");
    const Names by = list("by");
    if (verb == "count") return grouped(dataset_.count_by(by, cut_, run_));
    if (verb == "sum") return grouped(dataset_.sum_by(by, text("expr"), cut_, run_));
    if (verb == "range") return grouped(dataset_.range_by(by, text("expr"), cut_, run_));
    if (verb == "cutflow") return grouped(dataset_.cutflow_by(by, list("cuts"), text("weight"), cut_, run_));
    if (verb == "overlap") return grouped(dataset_.overlap_by(by, list("cuts"), text("weight"), cut_, run_));
    if (verb == "hist" || verb == "hist-file") return histograms(by);
    if (verb == "fill" || verb == "fill-file") return fill(by);
    if (verb == "lumis") return Json::parse(to_json(dataset_.lumi_blocks(cut_, run_)));
    if (verb == "explain") return explanation();
    if (verb == "check") return faults();
    if (verb == "samples") return samples();
    if (verb == "compare" && !call_.contains("show")) {
      const Comparison ids = dataset_.compare(open("other"), cut_, run_);
      return {{"both", ids.in_both}, {"only_first", ids.only_in_first}, {"only_second", ids.only_in_second}};
    }
    if (!call_.contains("output")) return rows(verb);
    write(verb);
    return {};
  }

 private:
  [[nodiscard]] std::string text(const char* name) const { return call_.value(name, ""); }
  [[nodiscard]] Names list(const char* name) const { return call_.value(name, Names()); }
  /// A dataset stays open, and so keeps its workers for the next call.
  [[nodiscard]] Dataset open(const char* name) const {
    static std::map<std::tuple<std::string, Names, std::string>, Dataset> all;
    const std::tuple key(text(name), list("define"), text("using"));
    if (all.contains(key)) return all.at(key);
    OpenOptions options{.definitions = list("define")};
    if (call_.contains("using")) options.analysis = read_analysis(text("using"));
    return all.emplace(key, Dataset::open(text(name), options, run_)).first->second;
  }

  template <typename Result>
  [[nodiscard]] Json grouped(const ByGroup<Result>& results) const {
    if (!call_.contains("by")) return json_of(results.at(0).value);
    Json groups = Json::array();
    for (const auto& [labels, result] : results) groups.emplace_back(json_of(result))["labels"] = labels;
    return {{"groups", groups}};
  }

  Json histograms(const Names& by) {
    const HistogramOptions options{call_.value("bins", 0U),
                                   call_.value("range", call_.value("edges", std::vector<double>())), text("weight"),
                                   text("output")};
    ByGroup<Histogram> all;
    for (const Histogram& each : dataset_.histograms(text("expr"), by, cut_, options, run_))
      all.push_back({each.labels, each});
    return grouped(all);
  }

  Json fill(const Names& by) {
    Analysis analysis = read_analysis(text("analysis"));
    analysis.by.assign(by.begin(), by.end());
    const Filled filled = dataset_.fill(analysis, cut_, {.output = text("output")}, run_);
    Json groups = Json::array();
    for (const Labels& labels : filled.groups) {
      Json& group = groups.emplace_back(Json{{"labels", labels}});
      for (const char* variation : {"nominal", "up"}) {
        Json& weights = group["histograms"].emplace_back()["weights"];
        for (const Tally& cell : filled.at("h", "high", variation, labels).cells) weights.push_back(cell.weight);
      }
    }
    return {{"groups", groups}};
  }

  Json explanation() {
    const Explanation plan = dataset_.explain(cut_, run_);
    Json terms = Json::array();
    for (const Explanation::Term& term : plan.terms)
      terms.push_back({{"text", term.text}, {"events_unindexed", term.events_unindexed}});
    return {{"terms", terms}, {"candidates", plan.candidates}};
  }

  Json faults() {
    Names files;
    for (const SkippedFile& fault :
         dataset_.check(run_, call_.value("deep", false) ? CheckDepth::kAllBytes : CheckDepth::kQuick))
      files.push_back(fault.address);
    return {{"faults", files}};
  }

  Json samples() {
    Json all = Json::array();
    for (const SampleDescription& each : dataset_.samples())
      all.push_back({{"sample", each.sample}, {"events", each.events}});
    return {{"samples", all}};
  }

  Json rows(const std::string& verb) {
    Json all = Json::array();
    const RowVisitor add = [&](const Rows& batch) {
      for (std::size_t row = 0; row < batch.size(); ++row) {
        Json& fields = all.emplace_back();
        for (std::size_t column = 0; column < batch.columns().size(); ++column) {
          std::visit(
              [&]<typename Value>(Value value) {
                if constexpr (!std::is_same_v<Value, std::monostate>) fields[batch.columns()[column]] = value;
              },
              batch.at(row, column));
        }
      }
    };
    const Names columns = list("columns");
    if (verb == "select") dataset_.select(cut_, columns, add, run_);
    if (verb == "pick") dataset_.pick(list("ids"), columns, add, run_);
    if (verb == "duplicates") dataset_.duplicates(cut_, columns, add, run_);
    if (verb == "compare") {
      const std::string show = text("show");
      const Presence shown = show == "both"    ? Presence::kInBoth
                             : show == "first" ? Presence::kOnlyInFirst
                                               : Presence::kOnlyInSecond;
      dataset_.compare(open("other"), cut_, shown, columns, add, run_);
    }
    return all;
  }

  void write(const std::string& verb) {
    const SkimOptions options{text("output"), list("branches"),           false,      call_.value("unique", false),
                              text("best"),   call_.value("vary", false), text("as"), text("compression")};
    if (verb == "select-file") {
      dataset_.save(cut_, list("columns"), {options.output, false, options.format, options.compression}, run_);
    } else if (verb == "entry-list") {
      dataset_.save_entry_list(cut_, options.output, false, run_);
    } else if (verb == "boss-tags") {
      dataset_.save_boss_tags(cut_, options.output, false, run_);
    } else if (call_.contains("ids")) {
      dataset_.pick(list("ids"), options, run_);
    } else if (call_.contains("split")) {
      dataset_.skim_in_parts(cut_, options, {.labels = {text("split")}}, run_);
    } else if (call_.contains("cuts")) {
      std::vector<NamedCut> cuts;
      for (const std::string& each : list("cuts")) {
        cuts.push_back({each.substr(0, each.find('=')), cut_});
        cuts.back().cut.text = each.substr(each.find('=') + 1);
      }
      dataset_.skim_each(cuts, options, run_);
    } else {
      dataset_.skim(cut_, options, run_);
    }
  }

  Json call_;
  RunOptions run_;
  Dataset dataset_;
  Cut cut_;
};

}  // namespace
}  // namespace skimdex

int main() {
  // Each line is a call, so that one process makes many.
  for (std::string line; std::getline(std::cin, line);)
    std::cout << skimdex::Call(nlohmann::json::parse(line)).answer() << '\n' << std::flush;
}
