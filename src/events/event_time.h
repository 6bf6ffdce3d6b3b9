#pragma once

#include <chrono>

#include "skimdex/event.h"

namespace skimdex {

/// Since 1970, in UTC; or a length of time.
using Nanoseconds = std::int64_t;

Nanoseconds wall_time();

/// From ISO 8601, which is UTC unless it names a zone, or from Unix seconds. Throws ErrorCode::kDamaged.
Nanoseconds time_in(const FieldValue& value);

/// ISO 8601 in UTC, with as many decimals as it needs.
std::string time_text(Nanoseconds time);

/// From "90s", "5 min" or "1h30m". Throws ErrorCode::kBadRequest unless it is from 1 ms to 10 years.
Nanoseconds duration_in(std::string_view text);

}  // namespace skimdex
