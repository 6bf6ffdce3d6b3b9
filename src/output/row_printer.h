#pragma once

#include <span>

#include "skimdex/rows.h"

namespace skimdex {
struct PackedFile;
}  // namespace skimdex

namespace skimdex::output {

/// Returns `text` with control characters escaped, so that a name cannot control the terminal.
std::string printable(std::string_view text, bool keep_line_ends = false);

enum class Format : std::uint8_t { kTable, kCsv, kJsonLines };

/// Returns a cell that points into `text`, or a missing value if `text` is empty.
inline Cell text_cell(const std::string& text) { return text.empty() ? Cell() : Cell(std::string_view(text)); }

/// Prints rows as they arrive. A table buffers its first rows to choose the widths of its columns.
class RowPrinter {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit RowPrinter(Format format, Sink sink) : format_(format), sink_(std::move(sink)) {}

  void start(const std::vector<std::string>& names);
  void add(std::span<const Cell> row);
  /// Prints the rows from `first` up to `end`, and calls start() first if that has not been done.
  void add(const Rows& rows, std::size_t first = 0, std::size_t end = SIZE_MAX);
  void finish();

 private:
  void append(const Cell& cell, bool as_json, std::string& out);
  /// Moves the finished `field_` to the output.
  void end_field(std::size_t column, bool is_number);
  void end_row();
  void flush_buffered_rows();
  void append_padded(std::size_t column, std::string_view text);

  Format format_;
  Sink sink_;
  /// The column names. For JSON, each includes its quotes and colon.
  std::vector<std::string> names_;
  std::string field_;
  std::string out_;
  /// These cache the last text and its JSON form, since the same file name recurs in row after row.
  std::string last_text_;
  std::string last_json_text_ = "\"\"";
  /// The remaining members are used only for tables.
  bool is_buffering_ = false;
  std::vector<std::string> buffered_fields_;
  std::vector<std::size_t> widths_;
  std::vector<bool> is_numeric_;
};
void print_packed_files(const std::vector<PackedFile>& files, RowPrinter& printer);

}  // namespace skimdex::output
