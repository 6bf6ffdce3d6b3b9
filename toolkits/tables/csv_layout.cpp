#include "tables/csv_layout.h"

#include <array>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "records/dates.h"
#include "records/json.h"
#include "tables/cells.h"
#include "tables/table_options.h"

namespace skimdex::tables {
namespace {

/// If two delimiters fit equally well, the earlier wins, since a comma may be a decimal mark or part of a title.
constexpr std::string_view kDelimiters = "\t;|,";
constexpr std::size_t kMaxRowsToJudge = 200;
constexpr std::size_t kMaxTitles = 100;

struct NumberedLine {
  std::uint64_t number = 0;
  std::string_view text;
};

/// Holds the cells of a line for one choice of delimiter.
struct SplitLine {
  std::vector<std::string> cells;
  std::size_t filled = 0;
  /// Counts the numbers and dates. A header has none.
  std::size_t values = 0;
  bool follows_blank_line = false;
};

bool is_any_number(std::string_view cell) { return number_in_cell(cell, '.') || number_in_cell(cell, ','); }

SplitLine split_line(std::string_view text, char delimiter) {
  SplitLine line;
  records::split_cells(text, delimiter, line.cells);
  for (std::string& cell : line.cells) {
    cell = std::string(trimmed(cell));
    line.filled += cell.empty() ? 0 : 1;
    line.values += is_any_number(cell) || records::may_be_date(cell) ? 1 : 0;
  }
  return line;
}

/// Returns the first lines that have a non-empty cell. A spreadsheet's line "sep=;" sets `delimiter`. Comments above
/// the table are skipped, and the last of them is stored in `comment`.
std::vector<NumberedLine> lines_with_cells(std::string_view text, char& delimiter, NumberedLine& comment) {
  std::vector<NumberedLine> lines;
  for (std::uint64_t number = 1; !text.empty() && lines.size() < kMaxRowsToJudge; ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = without_byte_order_mark(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
    const bool names_delimiter = lines.empty() && line.size() == 5 && line.starts_with("sep=");
    if (names_delimiter) delimiter = line[4];
    const bool is_comment = lines.empty() && line.starts_with('#');
    if (is_comment) comment = {number, line};
    if (!names_delimiter && !is_comment && line.find_first_not_of(",;\t| \"") != std::string_view::npos)
      lines.push_back({number, line});
  }
  return lines;
}

/// Picks the delimiter that gives the most lines of equal width, then the most cells. It must split some line of names.
char likeliest_delimiter(std::span<const NumberedLine> lines) {
  char best = ',';
  std::pair<std::size_t, std::size_t> best_fit;
  std::vector<std::string> cells;
  for (const char delimiter : kDelimiters) {
    std::map<std::size_t, std::size_t> lines_by_width;
    bool has_names = false;
    for (const NumberedLine& line : lines) {
      if (records::split_cells(line.text, delimiter, cells) != records::CsvRowState::kComplete || cells.size() < 2)
        continue;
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

bool is_labelled_value(const SplitLine& line) { return line.cells[0].ends_with(':'); }

/// Returns true if `line` may be a title above `header`, such as "Card payments" or "Exported:,2026-03-04". If the rows
/// `have_values` and the header has none, the header is certain, and any narrower line is a title.
bool is_title_of(const SplitLine& line, const SplitLine& header, bool have_values) {
  if (is_labelled_value(line)) return true;
  if (have_values && header.follows_blank_line && line.values == 0) return true;
  // pandas leaves the first cell of its header empty.
  const std::size_t width = line.filled + (line.cells[0].empty() && line.filled > 1 ? 1 : 0);
  return width < header.filled && (have_values || 2 * width <= header.filled || line.values > 0);
}

/// Returns the index of the last line of names that has only titles above it and fits the rows below it, or else 0.
std::size_t header_index(std::span<const SplitLine> lines) {
  for (std::size_t place = std::max<std::size_t>(lines.size(), 2) - 2; place > 0; --place) {
    const SplitLine& header = lines[place];
    if (header.values > 0 || is_labelled_value(header) || place > kMaxTitles) continue;
    const auto max_rows = [rows = lines.subspan(place + 1)](const auto& test) {
      return 2 * std::ranges::count_if(rows, test) >= std::ssize(rows);
    };
    const bool have_values = max_rows([](const SplitLine& row) { return row.values > 0; });
    const auto is_title = [&](const SplitLine& line) { return is_title_of(line, header, have_values); };
    const auto fits = [&](const SplitLine& row) {
      return row.cells.size() >= header.filled && row.filled <= header.filled + 1;
    };
    if (std::ranges::all_of(lines.first(place), is_title) && max_rows(fits)) return place;
  }
  return 0;
}

/// Returns true if a line that starts with # names the columns, as "#,card" does, or "# x,y" above rows of numbers.
bool is_header(const SplitLine& comment, std::span<const SplitLine> rows) {
  if (comment.values > 0 || comment.cells.size() != rows[0].cells.size()) return false;
  const auto has_values = [](const SplitLine& row) { return row.values > 0; };
  return has_values(rows[0]) ||
         (comment.filled > 1 && !comment.cells[0].starts_with("# ") && std::ranges::none_of(rows, has_values));
}

void require_names(const records::CsvHeader& header, std::string_view line) {
  if (!records::is_utf8(line))
    fail(ErrorCode::kBadRequest, "it is not UTF-8; name its encoding, as in {}", option_text("encoding", "GBK"));
  if (std::vector<std::string> cells;
      records::split_cells(line, header.delimiter, cells) != records::CsvRowState::kComplete)
    fail(ErrorCode::kBadRequest, "the quotes of the header do not pair up");
  std::set<std::string_view> seen;
  for (const std::string& name : header.names) {
    if (!name.empty() && !seen.insert(name).second) fail(ErrorCode::kBadRequest, "two columns are named '{}'", name);
    if (number_in_cell(name, '.') && !looks_like_code(name))
      fail(ErrorCode::kBadRequest, "the first row must name the columns, and holds the number {}", name);
  }
}

enum class Label : std::uint8_t { kOther, kHintsAtTotal, kSaysTotal };

Label kind_of_label(std::string_view cell) {
  static const std::set<std::string_view> kWords{"total", "totals", "grand total", "subtotal", "sum",
                                                 "summe", "gesamt", "totale",      "totaal",   "合计",
                                                 "总计",  "小计",   "合計"};
  const std::string text = lower_case(trimmed(cell.substr(0, std::min(cell.find(':'), cell.find("：")))));
  if (kWords.contains(text)) return Label::kSaysTotal;
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  const bool hints = text.starts_with("total ") || text.ends_with(" total") || has("summe") || has("gesamt") ||
                     has("汇总") || text == "all" || text == "average" || text == "closing balance";
  return hints ? Label::kHintsAtTotal : Label::kOther;
}

}  // namespace

std::optional<records::CsvHeader> find_header(std::string_view start, const std::string& name) {
  char delimiter = 0;
  NumberedLine comment;
  const std::vector<NumberedLine> lines = lines_with_cells(start, delimiter, comment);
  if (lines.empty()) return std::nullopt;
  if (delimiter == 0) {
    std::vector<NumberedLine> all = lines;
    all.push_back(comment);
    delimiter = likeliest_delimiter(all);
  }
  std::vector<SplitLine> split{split_line(lines[0].text, delimiter)};
  // Most files start with a header that is as wide as any row, and need no closer look.
  std::vector<std::string> cells;
  const auto is_wider = [&](const NumberedLine& line) {
    records::split_cells(line.text, delimiter, cells);
    return cells.size() - std::ranges::count(cells, "") > split[0].filled;
  };
  const bool is_plain =
      lines.back().number == lines.size() && !is_labelled_value(split[0]) && std::ranges::none_of(lines, is_wider);
  for (std::size_t i = 1; !is_plain && i < lines.size(); ++i)
    split.emplace_back(split_line(lines[i].text, delimiter)).follows_blank_line =
        lines[i].number > lines[i - 1].number + 1;
  const std::size_t place = header_index(split);
  NumberedLine line = lines[place];
  records::CsvHeader header{delimiter, line.number, split[place].cells};
  if (SplitLine names = split_line(comment.text, delimiter);
      comment.number > 0 && place == 0 && is_header(names, split)) {
    if (names.cells[0] != "#") names.cells[0] = std::string(trimmed(std::string_view(names.cells[0]).substr(1)));
    header = {delimiter, comment.number, std::move(names.cells)};
    line = comment;
  }
  try {
    require_names(header, line.text);
  } catch (const Error& error) {
    fail(error.code(), "{}, line {}: {}", name, header.line, error.what());
  }
  return header;
}

bool is_total_row(std::string_view row, char delimiter, bool is_near_end) {
  const std::array<char, 2> two{delimiter, delimiter};
  const bool has_empty_cell =
      row.starts_with(delimiter) || row.find(std::string_view(two.data(), 2)) != std::string_view::npos;
  if (!is_near_end && !has_empty_cell) return false;
  std::vector<std::string> cells;
  records::split_cells(row, delimiter, cells);
  std::erase(cells, "");
  const Label label = cells.empty() ? Label::kOther : kind_of_label(cells[0]);
  if (label == Label::kOther) return false;
  const std::size_t numbers = std::ranges::count_if(cells, is_any_number);
  return numbers > 0 && (label == Label::kSaysTotal || numbers + 1 == cells.size());
}

}  // namespace skimdex::tables
