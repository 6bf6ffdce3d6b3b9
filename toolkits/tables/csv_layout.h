// Finds where the table in a CSV file starts and ends.
#pragma once

#include <optional>

#include "records/csv.h"

namespace skimdex::tables {

/// Finds the delimiter and the header in the first whole lines of a file, which may start with titles. Returns nullopt
/// if there are no cells. Throws ErrorCode::kBadRequest, naming the file and line, for an invalid header.
std::optional<records::CsvHeader> find_header(std::string_view start, const std::string& name);

/// Returns true if a row sums up the rows above it: it starts with a word such as "Total", and has a number. Unless
/// `is_near_end` is set, the row must also have an empty cell.
bool is_total_row(std::string_view row, char delimiter, bool is_near_end);

}  // namespace skimdex::tables
