#include "verbs/print_results.h"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "expr/parser.h"

namespace skimdex::verbs {
namespace {

constexpr double kLongestBar = 40;

Tally tally_in(const Json& tally) { return {tally["entries"], tally["weight"], tally["squared_weight"]}; }

const std::string& text_in(const Json& text) { return text.get_ref<const std::string&>(); }

/// The columns of a tally. With a weight, its sum and the root of the sum of its squares follow the count.
class TallyColumns {
 public:
  explicit TallyColumns(bool is_weighted) : is_weighted_(is_weighted) {}
  explicit TallyColumns(const Arguments& arguments) : is_weighted_(!trimmed(arguments.text("weight")).empty()) {}

  [[nodiscard]] std::vector<std::string> after(std::vector<std::string> names) const {
    if (is_weighted_) names.insert(names.end(), {"weighted", "error"});
    return names;
  }
  [[nodiscard]] std::vector<Cell> after(std::vector<Cell> row, const Tally& tally) const {
    row.emplace_back(tally.entries);
    // A step of a region has no sum if the weight is missing in some of its events.
    if (is_weighted_ && std::isnan(tally.weight)) row.resize(row.size() + 2);
    if (is_weighted_ && !std::isnan(tally.weight))
      row.insert(row.end(), {tally.weight, std::sqrt(tally.squared_weight)});
    return row;
  }
  [[nodiscard]] Cell sum(const Tally& tally) const { return is_weighted_ ? Cell(tally.weight) : Cell(tally.entries); }

 private:
  bool is_weighted_;
};

std::string percent(const Tally& part, const Tally& whole) {
  return whole.weight == 0 || std::isnan(part.weight / whole.weight)
             ? ""
             : fmt::format("{:7.3f} %", 100 * part.weight / whole.weight);
}

/// The bar of a negative sum has minus signs. Only a sum of zero has no bar.
std::string bar(double weight, double greatest) {
  const double share = std::abs(weight) / greatest;
  return std::string(share > 0 ? static_cast<std::size_t>(std::ceil(kLongestBar * share)) : 0, weight < 0 ? '-' : '#');
}

/// A histogram of any number of axes, from either of its forms in JSON.
struct Cells {
  explicit Cells(const Json& histogram) : not_numbers(tally_in(histogram["not_a_number"]).entries) {
    if (histogram.contains("axes")) {
      for (const Json& axis : histogram["axes"]) edges.push_back(axis["edges"]);
      const auto [entries, weights, squares] =
          std::tie(histogram["entries"], histogram["weights"], histogram["squared_weights"]);
      for (std::size_t i = 0; i < entries.size(); ++i) tallies.push_back({entries[i], weights[i], squares[i]});
      return;
    }
    edges.push_back(histogram["edges"]);
    tallies.push_back(tally_in(histogram["underflow"]));
    for (const Json& bin : histogram["bins"]) tallies.push_back(tally_in(bin));
    tallies.push_back(tally_in(histogram["overflow"]));
  }

  /// Returns the lower and the upper edge of a cell on each axis.
  [[nodiscard]] std::vector<double> edges_of(std::size_t cell) const {
    std::vector<double> ends(2 * edges.size());
    for (std::size_t axis = edges.size(); axis-- > 0; cell /= edges[axis].size() + 1) {
      const std::size_t bin = cell % (edges[axis].size() + 1);
      ends[2 * axis] = bin == 0 ? -HUGE_VAL : edges[axis][bin - 1];
      ends[2 * axis + 1] = bin == edges[axis].size() ? HUGE_VAL : edges[axis][bin];
    }
    return ends;
  }

  [[nodiscard]] std::size_t bins() const {
    std::size_t product = 1;
    for (const std::vector<double>& axis : edges) product *= axis.size() - 1;
    return product;
  }

  std::vector<std::vector<double>> edges;
  std::vector<Tally> tallies;
  std::uint64_t not_numbers;
};

/// Prints a row for each bin of some histograms.
class BinPrinter {
 public:
  /// `names` are those of the columns before the labels.
  BinPrinter(std::vector<std::string> names, std::size_t axes, const TallyColumns& tallies, Report& report)
      : axes_(axes), tallies_(tallies), report_(report) {
    constexpr std::array kEdges{"low", "high", "y_low", "y_high", "z_low", "z_high"};
    const std::size_t before_labels = names.size();
    names.insert(names.end(), kEdges.begin(), kEdges.begin() + 2 * axes);
    names.emplace_back("entries");
    names = tallies.after(std::move(names));
    if (report.is_table()) names.emplace_back();
    report.start(std::move(names), before_labels);
  }

  void add(const std::vector<Cell>& first_cells, const Labels& group, const Cells& histogram) const {
    const auto is_inside = [](const std::vector<double>& ends) {
      return std::ranges::all_of(ends, [](double end) { return std::isfinite(end); });
    };
    double greatest = 0;
    for (std::size_t cell = 0; report_.is_table() && cell < histogram.tallies.size(); ++cell) {
      if (is_inside(histogram.edges_of(cell))) greatest = std::max(greatest, std::abs(histogram.tallies[cell].weight));
    }
    for (std::size_t cell = 0; cell < histogram.tallies.size(); ++cell) {
      const Tally& tally = histogram.tallies[cell];
      const std::vector<double> ends = histogram.edges_of(cell);
      if (report_.is_table() && !is_inside(ends) && tally.entries == 0) continue;
      std::vector<Cell> row = first_cells;
      row.insert(row.end(), ends.begin(), ends.end());
      row.resize(first_cells.size() + 2 * axes_);
      row = tallies_.after(std::move(row), tally);
      const std::string drawn = report_.is_table() && is_inside(ends) ? bar(tally.weight, greatest) : "";
      if (report_.is_table()) row.emplace_back(drawn);
      report_.add(group, row);
    }
  }

 private:
  std::size_t axes_;
  TallyColumns tallies_;
  Report& report_;
};

/// `names` are those of the columns before the labels.
void start_cutflows(std::vector<std::string> names, const TallyColumns& tallies, Report& report) {
  const std::size_t before_labels = names.size();
  names.insert(names.end(), {"cut", "passed"});
  names = tallies.after(std::move(names));
  if (report.is_table()) names.insert(names.end(), {"of previous", "of all"});
  report.start(std::move(names), before_labels);
}

void add_cutflow(const std::vector<Cell>& first_cells, const Labels& group, const Json& flow,
                 const TallyColumns& tallies, Report& report) {
  const Tally all = tally_in(flow["all"]);
  const auto add = [&](std::string_view name, const Tally& passed, const Tally& previous) {
    std::vector<Cell> row = first_cells;
    row.emplace_back(name);
    row = tallies.after(std::move(row), passed);
    const std::array shares{percent(passed, previous), percent(passed, all)};
    if (report.is_table()) row.insert(row.end(), shares.begin(), shares.end());
    report.add(group, row);
  };
  const Json& passed = flow["passed"];
  if (report.is_table() || passed.empty()) add("(all)", all, {});
  for (std::size_t i = 0; i < passed.size(); ++i)
    add(text_in(flow["cuts"][i]), tally_in(passed[i]), i == 0 ? all : tally_in(passed[i - 1]));
}

}  // namespace

void print_cutflows(const Results& results, const Arguments& arguments, Report& report) {
  const TallyColumns tallies(arguments);
  start_cutflows({}, tallies, report);
  for (std::size_t group = 0; group < results.groups.size(); ++group)
    add_cutflow({}, results.groups[group], results.json_of(group), tallies, report);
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
  std::optional<BinPrinter> printer;
  if (prints_bins)
    printer.emplace(std::vector<std::string>(), expr::split_axes(arguments.text("expr")).size(),
                    TallyColumns(arguments), report);
  std::uint64_t not_numbers = 0;
  std::size_t bins = 0;
  for (std::size_t group = 0; group < results.groups.size(); ++group) {
    const Cells histogram(results.json_of(group));
    if (printer) printer->add({}, results.groups[group], histogram);
    not_numbers += histogram.not_numbers;
    bins = histogram.bins();
  }
  if (prints_bins) report.finish();
  if (not_numbers > 0)
    report.notices.push_back(fmt::format("warning: NaN is in no bin, and came {}", counted(not_numbers, "time")));
  if (output.empty()) return;
  report.notices.push_back(fmt::format("wrote {}{} to {}",
                                       !results.by.empty() ? counted(results.groups.size(), "histogram") + " of " : "",
                                       counted(bins, "bin"), output));
}

void print_fill(const Results& results, const Arguments& arguments, Report& report) {
  const std::string output = arguments.text("output");
  const std::string plots = arguments.text("plots");
  const bool prints_bins =
      !arguments.flag("cutflows") && (report.is_format_chosen() || (output.empty() && plots.empty()));
  const Json first =
      results.groups.empty() ? Json{{"weighted", false}, {"histograms", Json::array()}} : results.json_of(0);
  const TallyColumns tallies(first["weighted"].get<bool>());
  std::size_t axes = 1;
  std::size_t plot_count = 0;
  for (const Json& histogram : first["histograms"]) {
    axes = std::max(axes, histogram["axes"].size());
    plot_count += histogram["variation"] == "nominal" ? 1 : 0;
  }
  std::optional<BinPrinter> printer;
  if (prints_bins) printer.emplace(std::vector<std::string>{"histogram", "region", "variation"}, axes, tallies, report);
  std::vector<Json> flows;
  std::set<std::string> with_nan;
  for (std::size_t group = 0; group < results.groups.size(); ++group) {
    const Json filled = results.json_of(group);
    for (const Json& each : filled["histograms"]) {
      if (each["not_a_number"]["entries"] != 0) with_nan.insert(text_in(each["histogram"]));
      if (printer)
        printer->add({text_in(each["histogram"]), text_in(each["region"]), text_in(each["variation"])},
                     results.groups[group], Cells(each));
    }
    flows.push_back(filled["cutflows"]);
  }
  if (printer) report.finish();
  if (!printer || report.is_table()) {
    start_cutflows({"region"}, tallies, report);
    for (std::size_t region = 0; !flows.empty() && region < flows[0].size(); ++region) {
      for (std::size_t group = 0; group < flows.size(); ++group)
        add_cutflow({text_in(flows[group][region]["region"])}, results.groups[group], flows[group][region], tallies,
                    report);
    }
    report.finish();
  }
  if (!with_nan.empty())
    report.notices.push_back("warning: NaN is in no bin, and came in " +
                             join_some(std::vector(with_nan.begin(), with_nan.end())));
  if (!output.empty())
    report.notices.push_back(
        fmt::format("wrote {} to {}", counted(first["histograms"].size() * flows.size(), "histogram"), output));
  if (!plots.empty()) report.notices.push_back(fmt::format("drew {} in {}", counted(plot_count, "plot"), plots));
}

void print_explanation(const Results& results, const Arguments& /*arguments*/, Report& report) {
  const Json plan = results.json_of(0);
  const auto number = [&](const char* name) { return plan[name].get<std::uint64_t>(); };
  report.start({"answered_from", "term"});
  for (const Json& term : plan["terms"]) {
    const auto unindexed = term["events_unindexed"].get<std::uint64_t>();
    std::vector<std::string_view> sources;
    if (unindexed == 0 || unindexed < number("events")) sources.emplace_back("index");
    if (term["uses_cache"].get<bool>()) sources.emplace_back("cache");
    if (term["reads_files"].get<bool>()) sources.emplace_back("files");
    const std::string source = fmt::format("{}", fmt::join(sources, " and "));
    report.add({}, {source, text_in(term["text"])});
  }
  report.finish();
  const std::string reading =
      number("events_to_read") == 0
          ? "nothing"
          : fmt::format("{} for {} in {}", fmt::join(plan["branches_to_read"].get<std::vector<std::string>>(), ", "),
                        counted(number("events_to_read"), "event"), counted(number("files_to_read"), "file"));
  const auto cached = plan["branches_from_cache"].get<std::vector<std::string>>();
  const std::string from_cache = cached.empty() ? "" : fmt::format("from the cache: {}\n", fmt::join(cached, ", "));
  report.summary =
      fmt::format("the index leaves {} of {}\n{}to read from files: {}\nvector target: {}", number("candidates"),
                  counted(number("events"), "event"), from_cache, reading, text_in(plan["vector_target"]));
}

}  // namespace skimdex::verbs
