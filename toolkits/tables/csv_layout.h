// Where a CSV file's table starts and ends.
#pragma once

#include <optional>

#include "records/csv.h"

namespace skimdex {

/// Finds the delimiter and the header from the first whole lines of a file, which may start with titles. Nothing if it
/// has no cells. Throws ErrorCode::kBadRequest, with `name` and the line.
std::optional<CsvHeader> find_header(std::string_view start, const std::string& name);

/// Whether a row sums up those above it: it starts with a word such as "Total", and has a number. Unless it
/// `is_near_end`, it must also have an empty cell.
bool is_total_row(std::string_view row, char delimiter, bool is_near_end);

}  // namespace skimdex
