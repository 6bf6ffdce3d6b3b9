// Formats events as rows of CSV.
#pragma once

#include <unordered_map>

#include "base/scratch_file.h"
#include "output/row_printer.h"
#include "skimdex/event.h"

namespace skimdex::pipeline {

/// Returns the header line for these columns.
std::string csv_header_of(const std::vector<std::string>& columns);

/// Appends a line with the event's values for `columns`. Lists and nested fields are written as JSON.
void append_csv_row(const Event& event, const std::vector<std::string>& columns, std::string& out);

/// Buffers events on disk until all CSV columns are known. Each field and each nested member gets a column.
class CsvSpool {
 public:
  explicit CsvSpool(const std::filesystem::path& parent) : folder_(parent), file_(folder_.path() / "rows") {}

  /// Throws ErrorCode::kDamaged, and adds nothing, if a member's name clashes with a field or columns are too many.
  void add(const Event& event);
  void finish(const output::RowPrinter::Sink& sink);

 private:
  ScratchFolder folder_;
  ScratchFile file_;
  std::string buffer_;
  std::vector<std::string> columns_;
  /// Records for each column whether any event had a value other than null or an empty list.
  std::unordered_map<std::string, bool> has_values_;
};

}  // namespace skimdex::pipeline
