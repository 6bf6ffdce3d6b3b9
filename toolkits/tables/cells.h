// Interprets the text of one CSV cell.
#pragma once

#include <optional>

#include "skimdex/event.h"

namespace skimdex::tables {

/// Parses a number whose `decimal_mark` is a point or a comma. The other mark, a space or an apostrophe may separate
/// thousands. An integer beyond 64 bits is rejected, since it would lose digits.
std::optional<FieldValue> number_in_cell(std::string_view cell, char decimal_mark);

std::optional<bool> flag_in_cell(std::string_view cell);

/// Returns true for cells such as "N/A" or "-", which stand for a missing value among numbers.
bool is_placeholder(std::string_view cell);

/// Returns true if a numeric cell is more likely an identifier, such as 007, 1234E005, +4930123456 or 10.200.100.101.
bool looks_like_code(std::string_view cell);

/// Returns true if printing `number` reproduces `cell`, apart from the decimal mark.
bool round_trips(const FieldValue& number, std::string_view cell);

}  // namespace skimdex::tables
