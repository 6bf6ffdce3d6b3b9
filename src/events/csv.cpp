#include "events/csv.h"

#include <cmath>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "events/json.h"

namespace skimdex {
namespace {

/// Numbers that would not keep their digits, such as 007, stay text.
std::optional<FieldValue> number_in_cell(std::string_view cell) {
  if (cell == "nan" || cell == "NaN" || cell == "inf" || cell == "-inf") return *number_in<double>(cell);
  const std::string_view digits = cell.substr(cell[0] == '+' || cell[0] == '-' ? 1 : 0);
  const auto is_digit = [&](std::size_t at) { return at < digits.size() && digits[at] >= '0' && digits[at] <= '9'; };
  if ((!is_digit(0) && !digits.starts_with('.')) || (digits[0] == '0' && is_digit(1))) return std::nullopt;
  if (cell[0] == '+') cell = digits;
  if (const auto integer = number_in<std::int64_t>(cell)) return *integer;
  if (const auto large = number_in<std::uint64_t>(cell)) return *large;
  if (digits.find_first_of(".eE") == std::string_view::npos) return std::nullopt;
  if (const auto real = number_in<double>(cell)) return *real;
  return std::nullopt;
}

/// A number with the other decimal mark is refused, since it shows that cells such as 1.012 are being misread.
FieldValue value_of_cell(const std::string& name, std::string cell, bool has_decimal_comma) {
  std::string number(trimmed(cell));
  if (number.empty()) return {};
  if (number == "true" || number == "TRUE" || number == "True") return true;
  if (number == "false" || number == "FALSE" || number == "False") return false;
  const bool has_other_mark = number.find(has_decimal_comma ? '.' : ',') != std::string::npos;
  std::ranges::replace(number, ',', '.');
  std::optional<FieldValue> value = number_in_cell(number);
  if (!value) return cell;
  if (!has_other_mark) return std::move(*value);
  fail(ErrorCode::kDamaged,
       "its {} is {}; write no marks between thousands, or in a pipeline's source {} `decimal_comma: true`, or list "
       "the column under `texts`",
       name, cell, has_decimal_comma ? "take out" : "set");
}

char commonest_delimiter(std::string_view row) {
  std::string outside_quotes;
  for (bool is_quoted = false; const char c : row) {
    is_quoted ^= c == '"';
    if (!is_quoted) outside_quotes += c;
  }
  return std::ranges::max(std::string_view(",;\t|"), {}, [&](char c) { return std::ranges::count(outside_quotes, c); });
}

}  // namespace

CsvRow split_cells(std::string_view row, char delimiter, std::vector<std::string>& cells) {
  cells.clear();
  for (std::size_t at = 0; at <= row.size();) {
    std::string& cell = cells.emplace_back();
    const std::size_t first = row.find_first_not_of(' ', at);
    const bool is_quoted = first != std::string_view::npos && row[first] == '"';
    for (at = is_quoted ? first : at; is_quoted && row.substr(at, 1) == "\"";) {
      const std::size_t close = row.find('"', at + 1);
      if (close == std::string_view::npos) return CsvRow::kInsideQuotes;
      // Of two quotes in a row, the second is kept.
      cell += at == first ? row.substr(at + 1, close - at - 1) : row.substr(at, close - at);
      at = close + 1;
    }
    const std::size_t end = std::min(row.find(delimiter, at), row.size());
    const std::string_view rest = trimmed(row.substr(at, end - at));
    if (is_quoted && !rest.empty()) return CsvRow::kTextAfterQuotes;
    cell += rest;
    at = end + 1;
  }
  return CsvRow::kWhole;
}

CsvHeader csv_header(std::string_view row, std::uint64_t line, char delimiter) {
  CsvHeader header{delimiter != 0 ? delimiter : commonest_delimiter(row), line};
  if (!is_utf8(row)) fail(ErrorCode::kBadRequest, "the header is not UTF-8; save the file as that");
  if (split_cells(row, header.delimiter, header.names) != CsvRow::kWhole)
    fail(ErrorCode::kBadRequest, "the quotes of the header do not pair up");
  std::set<std::string> seen;
  for (std::string& name : header.names) {
    name = std::string(trimmed(name));
    if (!name.empty() && !seen.insert(name).second) fail(ErrorCode::kBadRequest, "two columns are named '{}'", name);
    if (!name.empty() && number_in_cell(name))
      fail(ErrorCode::kBadRequest, "the first row must name the columns, and holds the number {}", name);
  }
  return header;
}

Event event_from_csv(std::string_view row, const CsvHeader& header, const CsvReading& reading) {
  thread_local std::vector<std::string> cells;
  if (!is_utf8(row)) fail(ErrorCode::kDamaged, "it is not UTF-8; save the file as that");
  if (split_cells(row, header.delimiter, cells) != CsvRow::kWhole)
    fail(ErrorCode::kDamaged, "its quotes do not pair up");
  const std::vector<std::string>& names = header.names;
  while (cells.size() > names.size() && cells.back().empty()) cells.pop_back();
  while (cells.size() < names.size() && names[cells.size()].empty()) cells.emplace_back();
  if (cells.size() != names.size()) {
    fail(ErrorCode::kDamaged, "it has {}, and the header in line {} has {}", counted(cells.size(), "cell"), header.line,
         names.size());
  }
  Event event;
  event.fields.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    // pandas leaves the first, its row numbers, without a name.
    if (names[i].empty() && i > 0 && !cells[i].empty())
      fail(ErrorCode::kDamaged, "its cell {} has no name in the header in line {}", i + 1, header.line);
    if (names[i].empty()) continue;
    const bool is_text = std::ranges::count(reading.texts, names[i]) > 0;
    event.fields.push_back({names[i], is_text
                                          ? FieldValue(std::move(cells[i]))
                                          : value_of_cell(names[i], std::move(cells[i]), reading.has_decimal_comma)});
  }
  return event;
}

}  // namespace skimdex
