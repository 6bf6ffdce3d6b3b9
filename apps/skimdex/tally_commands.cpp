// Cut flows, overlaps and histograms.
#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "commands.h"

namespace skimdex::cli {
namespace {

constexpr double kLongestBar = 40;

/// How tallies are shown: with a weight, its sum and the root of the sum of its squares follow the count.
class TallyColumns {
 public:
  explicit TallyColumns(const Request& request) : is_weighted_(!trimmed(request.weight).empty()) {}

  void add_names(std::vector<std::string>& names) const {
    if (is_weighted_) names.insert(names.end(), {"weighted", "error"});
  }
  void add_cells(const Tally& tally, std::vector<Cell>& row) const {
    row.emplace_back(tally.entries);
    if (is_weighted_) row.insert(row.end(), {tally.weight, std::sqrt(tally.squared_weight)});
  }
  [[nodiscard]] Cell sum(const Tally& tally) const { return is_weighted_ ? Cell(tally.weight) : Cell(tally.entries); }

 private:
  bool is_weighted_;
};

std::string percent(const Tally& part, const Tally& whole) {
  return whole.weight == 0 ? "" : fmt::format("{:7.3f} %", 100 * part.weight / whole.weight);
}

/// A bar of a negative sum has minus signs. Only a sum of zero has none.
std::string bar(double weight, double greatest) {
  const double share = std::abs(weight) / greatest;
  return std::string(share > 0 ? static_cast<std::size_t>(std::ceil(kLongestBar * share)) : 0, weight < 0 ? '-' : '#');
}

/// `group` holds the cells that each row starts with.
void add_bins(const Histogram& histogram, const std::vector<Cell>& group, const TallyColumns& tallies, bool is_table,
              RowPrinter& printer) {
  double greatest = 0;
  for (const Tally& bin : histogram.bins) greatest = std::max(greatest, std::abs(bin.weight));
  const auto print = [&](double low, double high, const Tally& tally) {
    const bool is_inside = std::isfinite(low) && std::isfinite(high);
    if (is_table && !is_inside && tally.entries == 0) return;
    std::vector<Cell> row = group;
    row.insert(row.end(), {low, high});
    tallies.add_cells(tally, row);
    const std::string drawn = is_inside ? bar(tally.weight, greatest) : "";
    if (is_table) row.emplace_back(drawn);
    printer.add(row);
  };
  const std::vector<double>& edges = histogram.edges;
  print(-HUGE_VAL, edges.front(), histogram.underflow);
  for (std::size_t i = 0; i < histogram.bins.size(); ++i) print(edges[i], edges[i + 1], histogram.bins[i]);
  print(edges.back(), HUGE_VAL, histogram.overflow);
}

}  // namespace

Status Commands::cutflow() {
  const Cut cut = this->cut();
  const Dataset dataset = open();
  const TallyColumns tallies(request_);
  const bool is_table = format_ == Format::kTable;
  std::vector<std::string> names = by_;
  names.insert(names.end(), {"cut", "passed"});
  tallies.add_names(names);
  if (is_table) names.insert(names.end(), {"of previous", "of all"});
  RowPrinter printer(format_, write_output);
  printer.start(names);
  for_each_group(dataset, cut, [&](const Cut& own, const std::vector<Cell>& group) {
    const CutFlow flow = dataset.cutflow(request_.items, request_.weight, own, run_);
    const auto print = [&](std::string_view name, const Tally& passed, const Tally& previous) {
      std::vector<Cell> row = group;
      row.emplace_back(name);
      tallies.add_cells(passed, row);
      const std::array shares{percent(passed, previous), percent(passed, flow.all)};
      if (is_table) row.insert(row.end(), shares.begin(), shares.end());
      printer.add(row);
    };
    if (is_table) print("(all)", flow.all, {});
    for (std::size_t i = 0; i < flow.passed.size(); ++i) {
      print(request_.items[i], flow.passed[i], i == 0 ? flow.all : flow.passed[i - 1]);
    }
  });
  printer.finish();
  return status_of(dataset);
}

Status Commands::overlap() {
  const Cut cut = this->cut();
  const Dataset dataset = open();
  const Overlap overlap = dataset.overlap(split_lists(request_.items), request_.weight, cut, run_);
  const TallyColumns tallies(request_);
  // Names are too long to head a table's columns, which are numbered as its rows are.
  const bool is_numbered = format_ == Format::kTable;
  std::vector<std::string> names{"cut"};
  for (const std::string& name : overlap.cuts) {
    const bool is_taken = std::ranges::count(names, name) > 0;
    names.push_back(is_numbered ? std::to_string(names.size())
                    : is_taken  ? fmt::format("{} #{}", name, names.size())
                                : name);
  }
  if (is_numbered) names.emplace(names.begin());
  RowPrinter printer(format_, write_output);
  printer.start(names);
  for (std::size_t i = 0; i < overlap.cuts.size(); ++i) {
    std::vector<Cell> row;
    if (is_numbered) row.emplace_back(std::uint64_t{i + 1});
    row.emplace_back(overlap.cuts[i]);
    for (const Tally& both : overlap.both[i]) row.push_back(tallies.sum(both));
    printer.add(row);
  }
  printer.finish();
  return status_of(dataset);
}

Status Commands::hist() {
  const bool has_range = !request_.range.empty();
  HistogramOptions options{request_.bins,
                           has_range ? numbers_in(request_.range, "--range") : numbers_in(request_.edges, "--edges"),
                           request_.weight, request_.skim.output, request_.skim.force};
  if (has_range && options.edges.size() != 2) fail(ErrorCode::kBadRequest, "--range takes two numbers, as in 0,200");
  if (!has_range && options.edges.size() == 2) options.bins = 1;
  const Cut cut = this->cut();
  const Dataset dataset = open();
  const std::vector<Histogram> histograms = dataset.histograms(request_.expression, by_, cut, options, run_);
  if (options.output.empty() || !request_.format.empty()) {
    const TallyColumns tallies(request_);
    const bool is_table = format_ == Format::kTable;
    std::vector<std::string> names = by_;
    names.insert(names.end(), {"low", "high", "entries"});
    tallies.add_names(names);
    if (is_table) names.emplace_back();
    RowPrinter printer(format_, write_output);
    printer.start(names);
    for (const Histogram& each : histograms) add_bins(each, cells_of(each.labels), tallies, is_table, printer);
    printer.finish();
  }
  std::uint64_t not_numbers = 0;
  for (const Histogram& each : histograms) not_numbers += each.not_a_number.entries;
  if (not_numbers > 0)
    console_.say(fmt::format("warning: NaN is in no bin, and came {}", counted(not_numbers, "time")));
  if (!options.output.empty()) {
    console_.say(fmt::format("wrote {}{} to {}", by_.empty() ? "" : counted(histograms.size(), "histogram") + " of ",
                             counted(histograms[0].bins.size(), "bin"), options.output));
  }
  return status_of(dataset);
}

}  // namespace skimdex::cli
