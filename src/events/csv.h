#pragma once

#include <span>

#include "skimdex/event.h"

namespace skimdex {

struct CsvHeader {
  char delimiter = ',';
  std::uint64_t line = 0;
  std::vector<std::string> names;
};

/// What a file's cells cannot tell.
struct CsvReading {
  /// The columns that hold text, even where it looks like a number.
  std::vector<std::string> texts;
  bool has_decimal_comma = false;
};

enum class CsvRow : std::uint8_t { kWhole, kInsideQuotes, kTextAfterQuotes };

CsvRow split_cells(std::string_view row, char delimiter, std::vector<std::string>& cells);

/// With no `delimiter`, the commonest of comma, semicolon, tab and bar. Throws ErrorCode::kBadRequest.
CsvHeader csv_header(std::string_view row, std::uint64_t line, char delimiter);

/// Throws ErrorCode::kDamaged with the cause.
Event event_from_csv(std::string_view row, const CsvHeader& header, const CsvReading& reading);

}  // namespace skimdex
