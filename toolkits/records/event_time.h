#pragma once

#include <chrono>

#include "skimdex/event.h"

namespace skimdex::records {

/// Holds either a time since 1970 in UTC, or a duration.
using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds kSecond = 1'000'000'000;

Nanoseconds wall_time();

/// Parses Unix seconds or a date, which is UTC unless it names a zone. Throws ErrorCode::kDamaged for other values.
Nanoseconds time_in(const FieldValue& value);

/// Formats a time as ISO 8601 in UTC, with 0, 3, 6 or 9 decimals as needed.
std::string time_text(Nanoseconds time);

/// Parses a duration such as "90s", "5 min" or "1h30m". Throws ErrorCode::kBadRequest outside 1 ms to 10 years.
Nanoseconds duration_in(std::string_view text);

}  // namespace skimdex::records
