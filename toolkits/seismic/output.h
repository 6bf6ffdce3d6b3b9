#pragma once

#include "output/outputs.h"
#include "output/row_printer.h"
#include "pipeline/step_reader.h"
#include "pipeline/table_spool.h"
#include "skimdex/run_options.h"

namespace skimdex::seismic {

class RowSink {
 public:
  virtual ~RowSink() = default;

  virtual void start(const std::vector<std::string>& names) = 0;
  virtual void add(std::span<const Cell> row) = 0;
  /// Is called after each event, so that a waiting reader sees its rows at once.
  virtual void flush() {}
};

class PrintedRows final : public RowSink {
 public:
  PrintedRows(output::Format format, output::RowPrinter::Sink sink) : printer_(format, std::move(sink)) {}

  void start(const std::vector<std::string>& names) override { printer_.start(names); }
  void add(std::span<const Cell> row) override { printer_.add(row); }
  void flush() override { printer_.finish(); }

 private:
  output::RowPrinter printer_;
};

/// Returns the rows that `print` gives, as JSON Lines.
std::string json_lines_of(const std::function<void(RowSink&)>& print);

inline Cell cell_of(std::optional<double> value) { return value ? Cell(*value) : Cell(); }

/// Sends a verb's results to a RowSink, or to the file of the setting `output`, which is published atomically.
class Output {
 public:
  /// `endings` lists the file extensions that the verb supports besides .csv and .jsonl, which receive the rows.
  Output(pipeline::StepReader& settings, const std::vector<std::string>& endings,
         const std::vector<std::string>& inputs, RowSink& rows);
  /// Prepares a further file, which the setting `key` may name, and which must have one of `endings`.
  Output(pipeline::StepReader& settings, const std::string& key, const std::vector<std::string>& endings,
         const std::vector<std::string>& inputs);

  [[nodiscard]] bool has_file() const { return !path_.empty(); }
  [[nodiscard]] const std::string& ending() const { return ending_; }
  [[nodiscard]] bool is(std::string_view ending) const { return ending_ == ending; }
  RowSink& rows() { return file_rows_ ? *file_rows_ : *rows_; }
  void write(std::string_view text);
  /// Adds an event to the output, which must be a .root file.
  void add(const Event& event);
  void publish(const RunOptions& run);

 private:
  std::string path_;
  std::string ending_;
  RowSink* rows_ = nullptr;
  std::optional<output::Draft> draft_;
  Descriptor file_;
  std::optional<PrintedRows> file_rows_;
  std::optional<pipeline::TableSpool> spool_;
};

}  // namespace skimdex::seismic
