#include "analysis/histogram_file.h"

#include <fcntl.h>

#include "base/text.h"
#include "tasks/task_queue.h"

namespace skimdex::analysis {

bool is_root_histogram_file(const std::string& path) { return lower_case(path).ends_with(".root"); }

bool is_histogram_file(const std::string& path) {
  return is_root_histogram_file(path) || !picture_format_of(path).empty();
}

void require_histogram_file(const std::string& path, bool force, output::OutputGuard& guard) {
  if (!is_histogram_file(path))
    fail(ErrorCode::kBadRequest, "a histogram is saved as NAME.root, NAME.pdf, NAME.svg or NAME.png, and not as {}",
         path);
  guard.check(path, force);
}

std::vector<std::string> with_histogram(std::vector<std::string> operations, const aggregate::HistogramSink& sink) {
  operations.push_back("histogram: " + sink.expression);
  if (sink.is_weighted()) operations.push_back("weight: " + sink.weight);
  return operations;
}

FilledHistogram as_filled(const aggregate::HistogramSink& sink, const aggregate::HistogramSink::State& state) {
  FilledHistogram histogram;
  histogram.axes.push_back(
      {.expression = sink.expression, .edges = sink.binning.edges(), .has_equal_bins = sink.binning.is_even()});
  const bool is_weighted = sink.is_weighted();
  for (const aggregate::Counter& counter : state.counters) histogram.cells.push_back(counter.tally(is_weighted));
  histogram.not_a_number = histogram.cells.back();
  histogram.cells.pop_back();
  return histogram;
}

HistogramFile::HistogramFile(const std::string& output, bool force, tasks::WorkerPool& workers)
    : output_(output), draft_(output, force), workers_(workers) {
  is_root_histogram_file(output) ? workers.warm_up(1) : void(plotter_.emplace(1, workers.run_options()));
}

void HistogramFile::require_ready() {
  if (plotter_) plotter_->require_ready();
}

void HistogramFile::add(const FilledHistogram& histogram, std::string name, std::string title, bool is_weighted,
                        const aggregate::HistogramSink::State* exact) {
  if (plotter_) return groups_.push_back(histogram);
  tasks::HistogramContents& stored =
      task_.histograms.emplace_back(tasks::HistogramContents{std::move(name), std::move(title)});
  for (const FilledHistogram::Axis& axis : histogram.axes) {
    const std::string& label = axis.label.empty() ? axis.expression : axis.label;
    stored.axes.push_back(
        {axis.edges, axis.has_equal_bins, axis.unit.empty() ? label : fmt::format("{} [{}]", label, axis.unit)});
  }
  for (const Tally& cell : histogram.cells) {
    stored.entries += cell.entries;
    stored.weights.push_back(cell.weight);
    if (is_weighted) stored.squared_weights.push_back(cell.squared_weight);
  }
  if (exact == nullptr) return;
  aggregate::Counter inside;
  for (std::size_t bin = 1; bin + 2 < exact->counters.size(); ++bin) inside.add(exact->counters[bin]);
  const Tally sums = inside.tally(is_weighted);
  stored.moments = {sums.weight, sums.squared_weight, exact->first_moment.value(), exact->second_moment.value()};
}

void HistogramFile::write(const PlotStyle& style, std::optional<tag_index::NewProvenance> provenance) {
  if (!plotter_) {
    task_.folder = draft_.folder();
    task_.name = output::Draft::kName;
    task_.provenance = std::move(provenance);
    tasks::run_task(workers_, std::move(task_), output_);
    return;
  }
  Plot plot{{}, style, picture_format_of(output_)};
  for (const FilledHistogram& group : groups_) plot.groups.push_back(&group);
  plotter_->draw({plot}, [&](std::size_t, std::string_view picture) {
    write_all(open_file(draft_.path(), O_WRONLY | O_CREAT), picture, output_);
  });
}

}  // namespace skimdex::analysis
