#include "records/csv.h"

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::records {

CsvRowState split_cells(std::string_view row, char delimiter, std::vector<std::string>& cells) {
  cells.clear();
  for (std::size_t at = 0; at <= row.size();) {
    std::string& cell = cells.emplace_back();
    const std::size_t first = row.find_first_not_of(' ', at);
    const bool is_quoted = first != std::string_view::npos && row[first] == '"';
    for (at = is_quoted ? first : at; is_quoted && row.substr(at, 1) == "\"";) {
      const std::size_t close = row.find('"', at + 1);
      if (close == std::string_view::npos) return CsvRowState::kInsideQuotes;
      // A doubled quote stands for one literal quote.
      cell += at == first ? row.substr(at + 1, close - at - 1) : row.substr(at, close - at);
      at = close + 1;
    }
    const std::size_t end = std::min(row.find(delimiter, at), row.size());
    const std::string_view rest = trimmed(row.substr(at, end - at));
    if (is_quoted && !rest.empty()) return CsvRowState::kTextAfterQuotes;
    cell += rest;
    at = end + 1;
  }
  return CsvRowState::kComplete;
}

void split_row(std::string_view row, const CsvHeader& header, std::vector<std::string>& cells) {
  if (split_cells(row, header.delimiter, cells) != CsvRowState::kComplete)
    fail(ErrorCode::kDamaged, "its quotes do not pair up");
  const std::vector<std::string>& names = header.names;
  while (cells.size() > names.size() && cells.back().empty()) cells.pop_back();
  while (cells.size() < names.size() && names[cells.size()].empty()) cells.emplace_back();
  if (cells.size() != names.size()) {
    fail(ErrorCode::kDamaged, "it has {}, and the header in line {} has {}", counted(cells.size(), "cell"), header.line,
         names.size());
  }
  // The first column may be unnamed, because pandas writes its row index that way.
  for (std::size_t i = 1; i < names.size(); ++i) {
    if (names[i].empty() && !cells[i].empty())
      fail(ErrorCode::kDamaged, "its cell {} has no name in the header in line {}", i + 1, header.line);
  }
}

}  // namespace skimdex::records
