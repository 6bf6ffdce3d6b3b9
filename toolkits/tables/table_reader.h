#pragma once

#include "tables/json_splitter.h"
#include "tables/table_options.h"
#include "tables/text_reader.h"

namespace skimdex::tables {

/// kJson covers JSON Lines, an array, and concatenated objects. It also accepts a binary stream.
enum class TableFormat : std::uint8_t { kCsv, kJson, kStream };

/// Detects the format from the file's extension, ignoring a final .gz or .zst.
std::optional<TableFormat> table_format_by_name(std::string_view name);

/// Returns true if input that starts with `start` has one event in each line or frame, and so needs no look-ahead.
bool is_streamable(std::string_view start);

/// Splits one file into records.
class TableReader {
 public:
  /// Without a `form`, the format is detected from the first lines. `options` must outlive this object.
  TableReader(std::string name, ByteSource bytes, std::optional<TableFormat> form, const TableOptions& options)
      : name_(std::move(name)), text_(name_, std::move(bytes), options.encoding), form_(form), options_(options) {}

  /// Appends the records of the next piece of input, which may be none. Returns false after the last piece. Throws
  /// ErrorCode::kBadRequest if the file is not a table.
  bool next(std::vector<records::RawRecord>& records);

 private:
  /// Detects the format and creates the splitter. Returns false if more input is needed.
  bool start(bool is_at_end);
  /// Drops or flags rows of totals. The latest rows wait in `last_rows_`, since the test differs near the end.
  void handle_total_rows(std::vector<records::RawRecord>& records, std::size_t first, bool is_at_end);

  std::string name_;
  TextReader text_;
  std::optional<TableFormat> form_;
  const TableOptions& options_;
  std::string start_;
  /// At most one of these two is set.
  std::optional<records::Splitter> splitter_;
  std::optional<JsonSplitter> json_;
  std::vector<records::RawRecord> last_rows_;
};

}  // namespace skimdex::tables
