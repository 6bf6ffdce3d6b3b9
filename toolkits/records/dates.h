// Dates as people and their programs write them.
#pragma once

#include <array>
#include <string>

#include "base/iso_time.h"

namespace skimdex {

/// From ISO 8601, or another form that has only one meaning, such as 2026/03/04 8:05, 4.3.2026 or Mar 4, 2026 8:05 PM.
std::optional<ClockTime> date_in(std::string_view text);

/// By a pattern of strptime. If that covers only the date, a time of day may follow. Decimals of a second and a zone
/// may always follow.
std::optional<ClockTime> date_in(std::string_view text, const std::string& pattern);

/// What a date such as 03/04/2026 is with its day first, and with its month first.
std::array<std::optional<ClockTime>, 2> readings_of(std::string_view text);

/// Whether it is a date in any of these forms, and no number.
bool may_be_date(std::string_view text);

}  // namespace skimdex
