// Splits CSV rows into cells. toolkits/tables interprets the cells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace skimdex::records {

struct CsvHeader {
  char delimiter = ',';
  /// The header's line number, counted from 1. The lines above it are titles.
  std::uint64_t line = 0;
  std::vector<std::string> names;
};

enum class CsvRowState : std::uint8_t { kComplete, kInsideQuotes, kTextAfterQuotes };

CsvRowState split_cells(std::string_view row, char delimiter, std::vector<std::string>& cells);

/// Splits a row into one cell for each name of the header. Throws ErrorCode::kDamaged with the cause.
void split_row(std::string_view row, const CsvHeader& header, std::vector<std::string>& cells);

}  // namespace skimdex::records
