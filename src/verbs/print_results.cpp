#include "verbs/print_results.h"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace skimdex::verbs {
namespace {

constexpr double kLongestBar = 40;

Tally tally_in(const Json& tally) { return {tally["entries"], tally["weight"], tally["squared_weight"]}; }

const std::string& text_in(const Json& text) { return text.get_ref<const std::string&>(); }

/// The columns of a tally. With a weight, its sum and the root of the sum of its squares follow the count.
class TallyColumns {
 public:
  explicit TallyColumns(const Arguments& arguments) : is_weighted_(!trimmed(arguments.text("weight")).empty()) {}

  [[nodiscard]] std::vector<std::string> after(std::vector<std::string> names) const {
    if (is_weighted_) names.insert(names.end(), {"weighted", "error"});
    return names;
  }
  [[nodiscard]] std::vector<Cell> after(std::vector<Cell> row, const Tally& tally) const {
    row.emplace_back(tally.entries);
    if (is_weighted_) row.insert(row.end(), {tally.weight, std::sqrt(tally.squared_weight)});
    return row;
  }
  [[nodiscard]] Cell sum(const Tally& tally) const { return is_weighted_ ? Cell(tally.weight) : Cell(tally.entries); }

 private:
  bool is_weighted_;
};

std::string percent(const Tally& part, const Tally& whole) {
  return whole.weight == 0 ? "" : fmt::format("{:7.3f} %", 100 * part.weight / whole.weight);
}

/// The bar of a negative sum has minus signs. Only a sum of zero has no bar.
std::string bar(double weight, double greatest) {
  const double share = std::abs(weight) / greatest;
  return std::string(share > 0 ? static_cast<std::size_t>(std::ceil(kLongestBar * share)) : 0, weight < 0 ? '-' : '#');
}

void add_bins(const Labels& group, const Json& histogram, const TallyColumns& tallies, Report& report) {
  double greatest = 0;
  for (const Json& bin : histogram["bins"]) greatest = std::max(greatest, std::abs(tally_in(bin).weight));
  const auto add = [&](double low, double high, const Tally& tally) {
    const bool is_inside = std::isfinite(low) && std::isfinite(high);
    if (report.is_table() && !is_inside && tally.entries == 0) return;
    std::vector<Cell> row = tallies.after({low, high}, tally);
    const std::string drawn = is_inside ? bar(tally.weight, greatest) : "";
    if (report.is_table()) row.emplace_back(drawn);
    report.add(group, row);
  };
  const auto edges = histogram["edges"].get<std::vector<double>>();
  add(-HUGE_VAL, edges.front(), tally_in(histogram["underflow"]));
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) add(edges[i], edges[i + 1], tally_in(histogram["bins"][i]));
  add(edges.back(), HUGE_VAL, tally_in(histogram["overflow"]));
}

}  // namespace

void print_cutflows(const Results& results, const Arguments& arguments, Report& report) {
  const TallyColumns tallies(arguments);
  std::vector<std::string> names = tallies.after({"cut", "passed"});
  if (report.is_table()) names.insert(names.end(), {"of previous", "of all"});
  report.start(names);
  for (std::size_t group = 0; group < results.groups.size(); ++group) {
    const Json flow = results.json_of(group);
    const Tally all = tally_in(flow["all"]);
    const auto add = [&](std::string_view name, const Tally& passed, const Tally& previous) {
      std::vector<Cell> row = tallies.after({name}, passed);
      const std::array shares{percent(passed, previous), percent(passed, all)};
      if (report.is_table()) row.insert(row.end(), shares.begin(), shares.end());
      report.add(results.groups[group], row);
    };
    if (report.is_table()) add("(all)", all, {});
    const Json& passed = flow["passed"];
    for (std::size_t i = 0; i < passed.size(); ++i)
      add(text_in(flow["cuts"][i]), tally_in(passed[i]), i == 0 ? all : tally_in(passed[i - 1]));
  }
  report.finish();
}

void print_overlaps(const Results& results, const Arguments& arguments, Report& report) {
  const TallyColumns tallies(arguments);
  const std::vector<std::string> cuts =
      results.groups.empty() ? std::vector<std::string>() : results.json_of(0)["cuts"].get<std::vector<std::string>>();
  const std::vector<std::string> by = arguments.list("by");
  // Names are too long to head a table's columns, so those are numbered as its rows are.
  const bool is_numbered = report.is_table();
  std::vector<std::string> names{"cut"};
  for (const std::string& name : cuts) {
    const bool is_taken = std::ranges::count(names, name) + std::ranges::count(by, name) > 0;
    names.push_back(is_numbered ? std::to_string(names.size())
                    : is_taken  ? fmt::format("{} #{}", name, names.size())
                                : name);
  }
  if (is_numbered) names.emplace(names.begin());
  report.start(names);
  for (std::size_t group = 0; group < results.groups.size(); ++group) {
    const Json overlap = results.json_of(group);
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      std::vector<Cell> row;
      if (is_numbered) row.emplace_back(std::uint64_t{i + 1});
      row.emplace_back(cuts[i]);
      for (const Json& both : overlap["both"][i]) row.push_back(tallies.sum(tally_in(both)));
      report.add(results.groups[group], row);
    }
  }
  report.finish();
}

void print_histograms(const Results& results, const Arguments& arguments, Report& report) {
  const std::string output = arguments.text("output");
  const bool prints_bins = output.empty() || report.is_format_chosen();
  const TallyColumns tallies(arguments);
  std::vector<std::string> names = tallies.after({"low", "high", "entries"});
  if (report.is_table()) names.emplace_back();
  if (prints_bins) report.start(names);
  std::uint64_t not_numbers = 0;
  std::size_t bins = 0;
  for (std::size_t group = 0; group < results.groups.size(); ++group) {
    const Json histogram = results.json_of(group);
    if (prints_bins) add_bins(results.groups[group], histogram, tallies, report);
    not_numbers += tally_in(histogram["not_a_number"]).entries;
    bins = histogram["bins"].size();
  }
  if (prints_bins) report.finish();
  if (not_numbers > 0)
    report.notices.push_back(fmt::format("warning: NaN is in no bin, and came {}", counted(not_numbers, "time")));
  if (output.empty()) return;
  report.notices.push_back(fmt::format("wrote {}{} to {}",
                                       arguments.has("by") ? counted(results.groups.size(), "histogram") + " of " : "",
                                       counted(bins, "bin"), output));
}

void print_explanation(const Results& results, const Arguments& /*arguments*/, Report& report) {
  const Json plan = results.json_of(0);
  const auto number = [&](const char* name) { return plan[name].get<std::uint64_t>(); };
  report.start({"answered_from", "term"});
  for (const Json& term : plan["terms"]) {
    const auto unindexed = term["events_unindexed"].get<std::uint64_t>();
    const std::string_view source = unindexed == 0                  ? "index"
                                    : unindexed == number("events") ? "files"
                                                                    : "index and files";
    report.add({}, {source, text_in(term["text"])});
  }
  report.finish();
  const std::string reading =
      number("events_to_read") == 0
          ? "nothing"
          : fmt::format("{} for {} in {}", fmt::join(plan["branches_to_read"].get<std::vector<std::string>>(), ", "),
                        counted(number("events_to_read"), "event"), counted(number("files_to_read"), "file"));
  report.summary =
      fmt::format("the index leaves {} of {}\nto read from files: {}\nvector target: {}", number("candidates"),
                  counted(number("events"), "event"), reading, text_in(plan["vector_target"]));
}

}  // namespace skimdex::verbs
