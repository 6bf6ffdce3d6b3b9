// What the text of one CSV cell may mean.
#pragma once

#include <optional>

#include "skimdex/event.h"

namespace skimdex {

/// `decimal_mark` is a point or a comma. The other one, a blank or an apostrophe may stand between thousands. An
/// integer beyond 64 bits is no number, since it would lose digits.
std::optional<FieldValue> number_in_cell(std::string_view cell, char decimal_mark);

std::optional<bool> flag_in_cell(std::string_view cell);

/// Such as "N/A" or "-", which stand for a missing value among numbers.
bool is_placeholder(std::string_view cell);

/// Whether a cell that could be a number is more likely a code, as 007, 1234E005, +4930123456 and 10.200.100.101 are.
bool looks_like_code(std::string_view cell);

/// Whether `number` is written as the cell that it came from, but perhaps for the decimal mark.
bool prints_back(const FieldValue& number, std::string_view cell);

}  // namespace skimdex
