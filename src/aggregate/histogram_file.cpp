#include "aggregate/histogram_file.h"

#include <fcntl.h>

#include "aggregate/histogram_svg.h"
#include "base/text.h"
#include "tasks/task_queue.h"

namespace skimdex::aggregate {

bool is_root_histogram_file(const std::string& path) { return lower_case(path).ends_with(".root"); }

bool is_histogram_file(const std::string& path) {
  return is_root_histogram_file(path) || lower_case(path).ends_with(".svg");
}

std::vector<std::string> with_histogram(std::vector<std::string> operations, const HistogramSink& sink) {
  operations.push_back("histogram: " + sink.expression);
  if (sink.is_weighted()) operations.push_back("weight: " + sink.weight);
  return operations;
}

HistogramFile::HistogramFile(const HistogramSink& sink, std::string title, std::string axis_title)
    : sink_(sink),
      task_{.title = std::move(title),
            .axis_title = std::move(axis_title),
            .edges = sink.binning.edges(),
            .has_equal_bins = sink.binning.is_even()} {}

void HistogramFile::add(const HistogramSink::State& state, std::string name, const Labels& labels) {
  histograms_.emplace_back(sink_.result(state)).labels = labels;
  const bool is_weighted = sink_.is_weighted();
  tasks::HistogramContents& stored = task_.histograms.emplace_back(tasks::HistogramContents{std::move(name)});
  Counter inside;
  for (std::size_t bin = 0; bin + 1 < state.counters.size(); ++bin) {
    const Tally tally = state.counters[bin].tally(is_weighted);
    stored.entries += tally.entries;
    stored.weights.push_back(tally.weight);
    if (is_weighted) stored.squared_weights.push_back(tally.squared_weight);
    if (bin > 0 && bin + 2 < state.counters.size()) inside.add(state.counters[bin]);
  }
  const Tally sums = inside.tally(is_weighted);
  stored.moments = {sums.weight, sums.squared_weight, state.first_moment.value(), state.second_moment.value()};
}

void HistogramFile::write(const std::string& output, const output::Draft& draft,
                          std::optional<tag_index::NewProvenance> provenance, tasks::WorkerPool& workers) {
  if (is_root_histogram_file(output)) {
    task_.folder = draft.folder();
    task_.name = output::Draft::kName;
    task_.provenance = std::move(provenance);
    tasks::run_task(workers, task_, output);
    return;
  }
  const std::string heights = sink_.is_weighted() ? "Sum of " + sink_.weight : "Entries";
  write_all(open_file(draft.path(), O_WRONLY | O_CREAT), to_svg(histograms_, {task_.title, task_.axis_title, heights}),
            output);
}

}  // namespace skimdex::aggregate
