// Histograms as ROOT files and as pictures.
#pragma once

#include "aggregate/histogram_sink.h"
#include "analysis/plotter.h"
#include "output/outputs.h"
#include "tasks/worker_pool.h"

namespace skimdex::analysis {

/// Whether `path` ends in .root, or names a picture.
bool is_histogram_file(const std::string& path);
bool is_root_histogram_file(const std::string& path);
/// Throws unless it is a histogram file that may be written.
void require_histogram_file(const std::string& path, bool force, output::OutputGuard& guard);

/// Returns the `operations` of a SkimStep, with the filling of a histogram added.
std::vector<std::string> with_histogram(std::vector<std::string> operations, const aggregate::HistogramSink& sink);

/// Returns what a sink of one histogram has filled.
FilledHistogram as_filled(const aggregate::HistogramSink& sink, const aggregate::HistogramSink::State& state);

/// Collects histograms, and writes them in the format that the ending of its output names.
class HistogramFile {
 public:
  /// Starts the process that will write the file. `workers` must outlive it.
  HistogramFile(const std::string& output, bool force, tasks::WorkerPool& workers);

  /// Throws now if a picture could not be drawn later.
  void require_ready();
  /// `name` and `title` are for a ROOT file. With `exact`, that has the mean and width of the values, and not of the
  /// bins.
  void add(const FilledHistogram& histogram, std::string name, std::string title, bool is_weighted,
           const aggregate::HistogramSink::State* exact = nullptr);
  /// A picture uses only `style`, and a ROOT file only `provenance`.
  void write(const PlotStyle& style, std::optional<tag_index::NewProvenance> provenance);
  void publish() const { draft_.publish(); }

 private:
  std::string output_;
  output::Draft draft_;
  tasks::WorkerPool& workers_;
  tasks::HistogramTask task_;
  /// These two are for a picture.
  std::optional<Plotter> plotter_;
  std::vector<FilledHistogram> groups_;
};

}  // namespace skimdex::analysis
