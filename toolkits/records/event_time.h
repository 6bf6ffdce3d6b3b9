#pragma once

#include <chrono>

#include "skimdex/event.h"

namespace skimdex {

/// Since 1970, in UTC; or a length of time.
using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds kSecond = 1'000'000'000;

Nanoseconds wall_time();

/// From a date, which is UTC unless it names a zone, or from Unix seconds. Throws ErrorCode::kDamaged.
Nanoseconds time_in(const FieldValue& value);

/// ISO 8601 in UTC, with as many decimals as it needs.
std::string time_text(Nanoseconds time);

/// From "90s", "5 min" or "1h30m". Throws ErrorCode::kBadRequest unless it is from 1 ms to 10 years.
Nanoseconds duration_in(std::string_view text);

}  // namespace skimdex
