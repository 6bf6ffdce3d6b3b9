// Link skimdex::pipeline. docs/pipelines.md lists the sources and processors, and their settings.
#pragma once

#include "skimdex/processor.h"
#include "skimdex/run_options.h"

namespace skimdex {

struct PipelineOptions {
  /// Whether existing outputs may be replaced.
  bool force = false;
  /// When this turns true, the run ends as if the source had no more. RunOptions::cancel discards the outputs instead.
  const std::atomic<bool>* stop = nullptr;
};

struct ProcessorReport {
  std::string name;
  std::uint64_t seen = 0;
  std::uint64_t passed = 0;
  /// The time spent in the processor, summed over all threads.
  double seconds = 0;
};

/// The result of a histogram or a tally that has no output file.
struct ResultTable {
  std::string processor;
  std::vector<std::string> columns;
  std::vector<std::vector<FieldValue>> rows;
  /// The indices of the columns whose doubles were stored as floats.
  std::vector<std::size_t> float_columns;
};

struct PipelineReport {
  /// The number of events that the source produced.
  std::uint64_t events = 0;
  std::vector<ProcessorReport> processors;
  std::vector<ResultTable> tables;
  /// Records that could not be read, or that a processor could not use. Notices name them.
  std::uint64_t malformed = 0;
  /// Events that a lossy source dropped.
  std::uint64_t dropped = 0;
  /// Rule actions that could not be delivered.
  std::uint64_t undelivered = 0;
  /// ROOT files, or files in a pack, that could not be read.
  std::uint64_t files_skipped = 0;
  std::vector<std::string> ids_not_found;
  /// The processor that ended the run, if one did.
  std::string stopped_by;
};

/// One source and a chain of processors. It can be run again, but not twice at once. Every failure throws an Error.
class Pipeline {
 public:
  /// Loads a YAML file. Relative paths in the file start from its folder.
  static Pipeline load(const std::string& path);
  /// Starts from a built-in source, such as {{"dataset", "d.skx"}, {"cut", "nJet >= 4"}}.
  explicit Pipeline(const StepSettings& source);
  explicit Pipeline(std::initializer_list<StepSettings::value_type> source) : Pipeline(StepSettings(source)) {}
  explicit Pipeline(std::shared_ptr<Source> source);
  Pipeline(Pipeline&&) noexcept;
  Pipeline& operator=(Pipeline&&) noexcept;
  ~Pipeline();

  /// Appends a built-in processor, such as {{"histogram", "met"}, {"range", "0, 200"}}.
  Pipeline& add(const StepSettings& processor);
  Pipeline& add(std::initializer_list<StepSettings::value_type> processor) { return add(StepSettings(processor)); }
  Pipeline& add(const std::string& name, std::shared_ptr<Processor> processor);

  /// Returns whether the run may go on until PipelineOptions::stop or a processor ends it.
  [[nodiscard]] bool is_live() const;
  [[nodiscard]] bool writes_to_stdout() const;
  PipelineReport run(const PipelineOptions& options = {}, const RunOptions& run = {});

  struct Plan;

 private:
  explicit Pipeline(std::unique_ptr<Plan> plan);

  std::unique_ptr<Plan> plan_;
};

/// Creates a built-in source to step through without a pipeline. See Processor::fields() for `fields`. Malformed
/// records, and ids that were not found, are skipped with a notice.
std::unique_ptr<Source> make_source(const StepSettings& settings, const std::vector<std::string>& fields = {"*"},
                                    const RunOptions& run = {});

}  // namespace skimdex
