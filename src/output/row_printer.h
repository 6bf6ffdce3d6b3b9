#pragma once

#include <span>

#include "skimdex/rows.h"

namespace skimdex {

/// `text` with control characters written as escapes, so that a name cannot steer the terminal.
std::string printable(std::string_view text, bool keep_line_ends = false);

enum class Format : std::uint8_t { kTable, kCsv, kJsonLines };

/// Missing if it is empty. It refers to `text`.
inline Cell text_cell(const std::string& text) { return text.empty() ? Cell() : Cell(std::string_view(text)); }

/// Streams rows. A table takes its widths from its first rows.
class RowPrinter {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit RowPrinter(Format format, Sink sink) : format_(format), sink_(std::move(sink)) {}

  void start(const std::vector<std::string>& names);
  void add(std::span<const Cell> row);
  /// Calls start() itself.
  void add(const Rows& rows, std::size_t first = 0, std::size_t end = SIZE_MAX);
  void finish();

 private:
  void append(const Cell& cell, bool as_json, std::string& out);
  /// Takes `field_`.
  void end_field(std::size_t column, bool is_number);
  void end_row();
  void release_held_rows();
  void append_padded(std::size_t column, std::string_view text);

  Format format_;
  Sink sink_;
  /// For JSON, each with its quotes and colon.
  std::vector<std::string> names_;
  std::string field_;
  std::string out_;
  /// The same file's name comes in row after row.
  std::string last_text_;
  std::string last_json_text_ = "\"\"";
  /// For a table.
  bool is_holding_ = false;
  std::vector<std::string> held_;
  std::vector<std::size_t> widths_;
  std::vector<bool> is_numeric_;
};

struct PackedFile;
void print_packed_files(const std::vector<PackedFile>& files, RowPrinter& printer);

}  // namespace skimdex
