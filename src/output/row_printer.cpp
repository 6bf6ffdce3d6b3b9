#include "output/row_printer.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "query/columns.h"
#include "skimdex/pack.h"

namespace skimdex::output {
namespace {

constexpr std::size_t kFlushBytes = 1 << 16;
constexpr std::size_t kMaxHeldFields = 10'000;

template <typename Number>
void append_number(Number number, std::string& out) {
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

std::string json_text(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void append_csv_text(std::string_view text, std::string& out) {
  // A spreadsheet would run text that starts with one of these characters as a formula.
  const bool needs_guard = text.find_first_of("=+-@\t\r") == 0;
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
  };
  if (!needs_guard && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += needs_guard ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

}  // namespace

std::string printable(std::string_view text, bool keep_line_ends) {
  std::string shown;
  for (const char c : text) {
    if ((static_cast<unsigned char>(c) >= ' ' && c != '\x7f') || (keep_line_ends && c == '\n')) {
      shown += c;
    } else {
      shown += fmt::format("\\x{:02x}", c);
    }
  }
  return shown;
}

void RowPrinter::start(const std::vector<std::string>& names) {
  names_ = names;
  if (format_ == Format::kJsonLines) {
    for (std::string& name : names_) name = json_text(name) + ":";
    return;
  }
  is_buffering_ = format_ == Format::kTable;
  widths_.resize(names.size());
  is_numeric_.resize(names.size());
  add(std::vector<Cell>(names.begin(), names.end()));
}

void RowPrinter::append(const Cell& cell, bool as_json, std::string& out) {
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return append_number(*integer, out);
  if (const auto* large = std::get_if<std::uint64_t>(&cell)) return append_number(*large, out);
  if (const auto* real = std::get_if<double>(&cell)) {
    if (!std::isfinite(*real)) {
      const std::string_view word = std::isnan(*real) ? "nan" : *real > 0 ? "inf" : "-inf";
      out += as_json ? json_text(word) : std::string(word);
    } else if (format_ == Format::kTable) {
      append_number(*real, out);
    } else {
      const std::size_t start = out.size();
      append_number(*real, out);
      // Read as an integer, -0 would lose its sign.
      if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
    }
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    if (as_json && *text != last_text_) last_json_text_ = json_text(last_text_ = *text);
    out += as_json ? last_json_text_ : *text;
  } else if (const auto* flag = std::get_if<bool>(&cell)) {
    out += *flag ? "true" : "false";
  } else if (as_json) {
    out += "null";
  }
}

void RowPrinter::add(std::span<const Cell> row) {
  for (std::size_t column = 0; column < row.size(); ++column) {
    append(row[column], format_ == Format::kJsonLines, field_);
    end_field(column, !std::holds_alternative<std::string_view>(row[column]));
  }
  end_row();
}

void RowPrinter::add(const Rows& rows, std::size_t first, std::size_t end) {
  if (names_.empty()) start(rows.columns());
  // Only tables print floats in short form. Programs read the other formats as doubles, and so get the exact value.
  const auto append_cell = [&](const Cell& cell, std::size_t column, bool as_json) {
    const auto* real = format_ == Format::kTable ? std::get_if<double>(&cell) : nullptr;
    const bool is_float = real != nullptr && std::isfinite(*real) && Rows::Data::of(rows).is_float(column);
    is_float ? append_number(static_cast<float>(*real), field_) : append(cell, as_json, field_);
  };
  for (std::size_t row = first; row < std::min(end, rows.size()); ++row) {
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (const std::optional<std::size_t> length = rows.length(row, column)) {
        field_ += '[';
        for (std::size_t element = 0; element < *length; ++element) {
          if (element > 0) field_ += ',';
          append_cell(rows.at(row, column, element), column, true);
        }
        field_ += ']';
        end_field(column, false);
      } else {
        const Cell cell = rows.at(row, column);
        append_cell(cell, column, format_ == Format::kJsonLines);
        end_field(column, !std::holds_alternative<std::string_view>(cell));
      }
    }
    end_row();
  }
}

void RowPrinter::end_field(std::size_t column, bool is_number) {
  if (format_ == Format::kJsonLines) {
    out_ += column == 0 ? '{' : ',';
    out_.append(names_[column]).append(field_);
  } else if (format_ == Format::kCsv) {
    if (column > 0) out_ += ',';
    if (is_number) {
      out_ += field_;
    } else {
      append_csv_text(field_, out_);
    }
  } else {
    if (std::ranges::any_of(field_, [](unsigned char c) { return c < ' ' || c == 0x7f; })) field_ = printable(field_);
    widths_[column] = std::max(widths_[column], field_.size());
    if (is_buffering_) {
      if (is_number && !field_.empty()) is_numeric_[column] = true;
      buffered_fields_.push_back(field_);
    } else {
      append_padded(column, field_);
    }
  }
  field_.clear();
}

void RowPrinter::append_padded(std::size_t column, std::string_view text) {
  const std::size_t padding = widths_[column] - text.size();
  out_.append((column > 0 ? 2 : 0) + (is_numeric_[column] ? padding : 0), ' ').append(text);
  if (column + 1 < widths_.size()) {
    out_.append(is_numeric_[column] ? 0 : padding, ' ');
  } else {
    if (text.empty()) out_.erase(out_.find_last_not_of(' ') + 1);
    out_ += '\n';
  }
}

void RowPrinter::end_row() {
  if (format_ != Format::kTable) out_ += format_ == Format::kCsv ? "\n" : "}\n";
  if (buffered_fields_.size() >= kMaxHeldFields) flush_buffered_rows();
  if (out_.size() < kFlushBytes) return;
  sink_(out_);
  out_.clear();
}

void RowPrinter::flush_buffered_rows() {
  for (std::size_t i = 0; i < buffered_fields_.size(); ++i) append_padded(i % widths_.size(), buffered_fields_[i]);
  buffered_fields_.clear();
  is_buffering_ = false;
}

void RowPrinter::finish() {
  flush_buffered_rows();
  sink_(out_);
  out_.clear();
}

void print_packed_files(const std::vector<PackedFile>& files, RowPrinter& printer) {
  printer.start({"name", "bytes", "changed"});
  for (const PackedFile& file : files) {
    const std::string time = fmt::format("{:%FT%TZ}", std::chrono::sys_seconds(std::chrono::seconds(file.changed_s)));
    printer.add(std::array<Cell, 3>{file.name, static_cast<std::int64_t>(file.size_bytes), time});
  }
  printer.finish();
}

}  // namespace skimdex::output
