#include "tables/csv_layout.h"

#include <array>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "events/dates.h"
#include "events/json.h"
#include "tables/cells.h"
#include "tables/table_options.h"

namespace skimdex {
namespace {

/// Where two fit alike, the first wins: a comma may be a decimal mark, or part of a title.
constexpr std::string_view kDelimiters = "\t;|,";
constexpr std::size_t kMostRowsToJudge = 200;

struct NumberedLine {
  std::uint64_t number = 0;
  std::string_view text;
};

/// A line as one delimiter cuts it.
struct CutLine {
  std::vector<std::string> cells;
  std::size_t filled = 0;
  /// Numbers and dates, which no header has.
  std::size_t values = 0;
};

bool is_any_number(std::string_view cell) { return number_in_cell(cell, '.') || number_in_cell(cell, ','); }

CutLine cut_line(std::string_view text, char delimiter) {
  CutLine line;
  split_cells(text, delimiter, line.cells);
  for (std::string& cell : line.cells) {
    cell = std::string(trimmed(cell));
    line.filled += cell.empty() ? 0 : 1;
    line.values += is_any_number(cell) || date_in(cell) ? 1 : 0;
  }
  return line;
}

/// Those that have a cell. A spreadsheet's line "sep=;" sets `delimiter`, and comments above the table are left out.
std::vector<NumberedLine> lines_with_cells(std::string_view text, char& delimiter) {
  std::vector<NumberedLine> lines;
  for (std::uint64_t number = 1; !text.empty() && lines.size() < kMostRowsToJudge; ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = without_byte_order_mark(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
    const bool names_delimiter = lines.empty() && line.size() == 5 && line.starts_with("sep=");
    if (names_delimiter) delimiter = line[4];
    const bool is_comment = lines.empty() && line.starts_with('#');
    if (!names_delimiter && !is_comment && line.find_first_not_of(",;\t| \"") != std::string_view::npos)
      lines.push_back({number, line});
  }
  return lines;
}

/// The one that gives the most lines the same number of cells, and then the most cells. A line of names must have it.
char likeliest_delimiter(std::span<const NumberedLine> lines) {
  char best = ',';
  std::pair<std::size_t, std::size_t> best_fit;
  std::vector<std::string> cells;
  for (const char delimiter : kDelimiters) {
    std::map<std::size_t, std::size_t> lines_by_width;
    bool has_names = false;
    for (const NumberedLine& line : lines) {
      if (split_cells(line.text, delimiter, cells) != CsvRow::kWhole || cells.size() < 2) continue;
      has_names = has_names || std::ranges::none_of(cells, is_any_number);
      ++lines_by_width[cells.size()];
    }
    for (const auto& [width, count] : lines_by_width) {
      if (!has_names || std::pair(count, width) <= best_fit) continue;
      best_fit = {count, width};
      best = delimiter;
    }
  }
  return best;
}

bool is_labelled_value(const CutLine& line) { return line.cells[0].ends_with(':'); }

/// Whether `line` may stand above `header`, as "Card payments" and "Exported:,2026-03-04" do. Where the rows
/// `have_values` and the header has none, that is surely the header, and any narrower line is a title.
bool is_title_of(const CutLine& line, const CutLine& header, bool have_values) {
  if (is_labelled_value(line)) return true;
  // pandas leaves the first cell of its header empty.
  const std::size_t width = line.filled + (line.cells[0].empty() && line.filled > 1 ? 1 : 0);
  return width < header.filled && (have_values || 2 * width <= header.filled || line.values > 0);
}

/// The first line of names that has only titles above it, and that the rows below it fit; or else the first line.
std::size_t place_of_header(std::span<const CutLine> lines) {
  for (std::size_t place = 1; place + 1 < lines.size(); ++place) {
    const CutLine& header = lines[place];
    if (header.values > 0 || is_labelled_value(header)) continue;
    const auto most_rows = [rows = lines.subspan(place + 1)](const auto& test) {
      return 2 * std::ranges::count_if(rows, test) >= std::ssize(rows);
    };
    const bool have_values = most_rows([](const CutLine& row) { return row.values > 0; });
    const auto is_title = [&](const CutLine& line) { return is_title_of(line, header, have_values); };
    const auto fits = [&](const CutLine& row) {
      return row.cells.size() >= header.filled && row.filled <= header.filled + 1;
    };
    if (std::ranges::all_of(lines.first(place), is_title) && most_rows(fits)) return place;
  }
  return 0;
}

void require_names(const CsvHeader& header, std::string_view line) {
  if (!is_utf8(line))
    fail(ErrorCode::kBadRequest, "it is not UTF-8; name its encoding, as in {}", option_text("encoding", "GBK"));
  if (std::vector<std::string> cells; split_cells(line, header.delimiter, cells) != CsvRow::kWhole)
    fail(ErrorCode::kBadRequest, "the quotes of the header do not pair up");
  std::set<std::string_view> seen;
  for (const std::string& name : header.names) {
    if (!name.empty() && !seen.insert(name).second) fail(ErrorCode::kBadRequest, "two columns are named '{}'", name);
    if (number_in_cell(name, '.') && !looks_like_code(name))
      fail(ErrorCode::kBadRequest, "the first row must name the columns, and holds the number {}", name);
  }
}

bool is_word_for_total(std::string word) {
  static const std::set<std::string_view> kWords{"total", "totals", "grand total", "subtotal", "sum",
                                                 "summe", "gesamt", "totale",      "totaal",   "合计",
                                                 "总计",  "小计",   "合計"};
  word = lower_case(word);
  return kWords.contains(trimmed(std::string_view(word).substr(0, word.find(':'))));
}

}  // namespace

std::optional<CsvHeader> find_header(std::string_view start, const std::string& name) {
  char delimiter = 0;
  const std::vector<NumberedLine> lines = lines_with_cells(start, delimiter);
  if (lines.empty()) return std::nullopt;
  if (delimiter == 0) delimiter = likeliest_delimiter(lines);
  std::vector<CutLine> cut{cut_line(lines[0].text, delimiter)};
  // Most files start with a header that is as wide as any row, and need no closer look.
  std::vector<std::string> cells;
  const auto is_wider = [&](const NumberedLine& line) {
    split_cells(line.text, delimiter, cells);
    return cells.size() - std::ranges::count(cells, "") > cut[0].filled;
  };
  if (is_labelled_value(cut[0]) || std::ranges::any_of(lines, is_wider)) {
    for (const NumberedLine& line : std::span(lines).subspan(1)) cut.push_back(cut_line(line.text, delimiter));
  }
  const std::size_t place = place_of_header(cut);
  CsvHeader header{delimiter, lines[place].number, std::move(cut[place].cells)};
  try {
    require_names(header, lines[place].text);
  } catch (const Error& error) {
    fail(error.code(), "{}, line {}: {}", name, header.line, error.what());
  }
  return header;
}

bool is_total_row(std::string_view row, char delimiter, bool is_last) {
  const std::array<char, 2> empty_cell{delimiter, delimiter};
  if (!is_last && row.find(std::string_view(empty_cell.data(), 2)) == std::string_view::npos) return false;
  std::vector<std::string> cells;
  split_cells(row, delimiter, cells);
  std::erase(cells, "");
  return cells.size() > 1 && is_word_for_total(cells[0]) && std::all_of(cells.begin() + 1, cells.end(), is_any_number);
}

}  // namespace skimdex
