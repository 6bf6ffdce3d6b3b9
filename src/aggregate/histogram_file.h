// Histograms as ROOT files and as pictures.
#pragma once

#include "aggregate/histogram_sink.h"
#include "output/outputs.h"
#include "tasks/worker_pool.h"

namespace skimdex::aggregate {

/// Whether `path` ends in .root or .svg.
bool is_histogram_file(const std::string& path);
bool is_root_histogram_file(const std::string& path);

/// Returns the `operations` of a SkimStep, with the filling of a histogram added.
std::vector<std::string> with_histogram(std::vector<std::string> operations, const HistogramSink& sink);

/// Collects histograms that one sink has filled, and writes them to one file.
class HistogramFile {
 public:
  /// `sink` must outlive this object.
  HistogramFile(const HistogramSink& sink, std::string title, std::string axis_title);

  /// `name` is for a ROOT file, and `labels` for the legend of a picture.
  void add(const HistogramSink::State& state, std::string name, const Labels& labels = {});
  /// Writes `draft` in the format that the ending of `output` names. Only a ROOT file holds the provenance.
  void write(const std::string& output, const output::Draft& draft, std::optional<tag_index::NewProvenance> provenance,
             tasks::WorkerPool& workers);

 private:
  const HistogramSink& sink_;
  tasks::HistogramTask task_;
  std::vector<Histogram> histograms_;
};

}  // namespace skimdex::aggregate
