#pragma once

#include "tables/json_cutter.h"
#include "tables/table_options.h"
#include "tables/text_reader.h"

namespace skimdex {

/// kJson is JSON Lines, an array, or objects that follow each other. It also takes a stream.
enum class TableForm : std::uint8_t { kCsv, kJson, kStream };

/// By the ending of its name, before any .gz or .zst.
std::optional<TableForm> table_form_by_name(std::string_view name);

/// Whether text that starts so has one event in each line or frame, so that none needs those after it to be read.
bool starts_as_events(std::string_view start);

/// Cuts one file into records.
class TableReader {
 public:
  /// With no `form`, the first lines tell it. `options` must outlive this object.
  TableReader(std::string name, ByteSource bytes, std::optional<TableForm> form, const TableOptions& options)
      : name_(std::move(name)), text_(name_, std::move(bytes), options.encoding), form_(form), options_(options) {}

  /// Adds the records of the next piece, which may be none. Returns false once it has added the last. Throws
  /// ErrorCode::kBadRequest if the file is no table.
  bool next(std::vector<RawRecord>& records);

 private:
  /// Chooses how to cut the file. Returns false if more of it must come first.
  bool start(bool is_at_end);
  /// The last rows so far are held back in `last_rows_`, since a total is judged by how many rows follow it.
  void judge_totals(std::vector<RawRecord>& records, std::size_t first, bool is_at_end);

  std::string name_;
  TextReader text_;
  std::optional<TableForm> form_;
  const TableOptions& options_;
  std::string start_;
  /// At most one of these two is set.
  std::optional<Splitter> splitter_;
  std::optional<JsonCutter> cutter_;
  std::vector<RawRecord> last_rows_;
};

}  // namespace skimdex
