#include "aggregate/bin_counts.h"

#include <fcntl.h>

#include "aggregate/histogram_svg.h"
#include "base/text.h"

namespace skimdex {

void BinCounts::add(const BinCounts& other) {
  for (std::size_t i = 0; i < counters_.size(); ++i) counters_[i].add(other.counters_[i]);
  for (std::size_t i = 0; i < moments_.size(); ++i) moments_[i].add(other.moments_[i]);
}

Histogram BinCounts::histogram(bool is_weighted) const {
  const auto tally_at = [&](std::size_t bin) { return counters_[bin].tally(is_weighted); };
  const std::size_t edges = binning_.edges().size();
  Histogram histogram{binning_.edges(), {}, tally_at(0), tally_at(edges), tally_at(edges + 1)};
  for (std::size_t bin = 1; bin < edges; ++bin) histogram.bins.push_back(tally_at(bin));
  return histogram;
}

HistogramContents BinCounts::stored_form(std::string name, bool is_weighted) const {
  HistogramContents stored{std::move(name)};
  Counter inside;
  for (std::size_t bin = 0; bin + 1 < counters_.size(); ++bin) {
    const Tally tally = counters_[bin].tally(is_weighted);
    stored.entries += tally.entries;
    stored.weights.push_back(tally.weight);
    if (is_weighted) stored.squared_weights.push_back(tally.squared_weight);
    if (bin > 0 && bin + 2 < counters_.size()) inside.add(counters_[bin]);
  }
  const Tally sums = inside.tally(is_weighted);
  stored.moments = {sums.weight, sums.squared_weight, moments_[0].value(), moments_[1].value()};
  return stored;
}

bool is_histogram_file(const std::string& path) {
  return lower_case(path).ends_with(".root") || lower_case(path).ends_with(".svg");
}

std::vector<std::string> with_histogram(std::vector<std::string> operations, const std::string& expression,
                                        const std::string& weight) {
  operations.push_back("histogram: " + expression);
  if (!trimmed(weight).empty()) operations.push_back("weight: " + weight);
  return operations;
}

void draft_histograms(const std::vector<Histogram>& all, HistogramTask task, const HistogramOptions& options,
                      const Draft& draft, WorkerPool& workers) {
  if (lower_case(options.output).ends_with(".root")) {
    task.folder = draft.folder();
    task.name = Draft::kName;
    run_task(workers, task, options.output);
    return;
  }
  const std::string heights = trimmed(options.weight).empty() ? "Entries" : "Sum of " + options.weight;
  write_all(open_file(draft.path(), O_WRONLY | O_CREAT), to_svg(all, {task.title, task.axis_title, heights}),
            options.output);
}

}  // namespace skimdex
