// Events as rows of CSV.
#pragma once

#include <unordered_map>

#include "base/scratch_file.h"
#include "output/row_printer.h"
#include "skimdex/event.h"

namespace skimdex {

/// The line with these names.
std::string csv_header_of(const std::vector<std::string>& columns);

/// Adds the line that has these fields of the event. Lists and nested fields are JSON.
void append_csv_row(const Event& event, const std::vector<std::string>& columns, std::string& out);

/// Events on their way into CSV that has a column for each field and member. Those are known only after the last.
class CsvSpool {
 public:
  explicit CsvSpool(const std::filesystem::path& parent) : folder_(parent), file_(folder_.path() / "rows") {}

  /// Throws ErrorCode::kDamaged, and adds nothing, if a member has the name of a field, or there are too many.
  void add(const Event& event);
  void finish(const RowPrinter::Sink& sink);

 private:
  ScratchFolder folder_;
  ScratchFile file_;
  std::string held_;
  std::vector<std::string> columns_;
  /// For each column, whether some event has had more in it than null or an empty list.
  std::unordered_map<std::string, bool> has_values_;
};

}  // namespace skimdex
