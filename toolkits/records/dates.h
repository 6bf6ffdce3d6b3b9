// Parses dates in the formats that people and their programs commonly write.
#pragma once

#include <array>
#include <string>

#include "base/iso_time.h"

namespace skimdex::records {

/// Parses ISO 8601 or another unambiguous format, such as 2026/03/04 8:05, 4.3.2026 or Mar 4, 2026 8:05 PM.
std::optional<ClockTime> date_in(std::string_view text);

/// Parses a date with a strptime pattern. If the pattern covers only the date, a time of day may follow. Fractional
/// seconds and a time zone may always follow.
std::optional<ClockTime> date_in(std::string_view text, const std::string& pattern);

/// Parses a date such as 03/04/2026 twice: with the day first, and with the month first.
std::array<std::optional<ClockTime>, 2> date_in_both_orders(std::string_view text);

/// Returns true if `text` is a date in any of the formats above, and is not a number.
bool may_be_date(std::string_view text);

}  // namespace skimdex::records
