#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace skimdex {

/// A time as a clock shows it.
struct ClockTime {
  /// Since that clock showed 1970-01-01T00:00.
  std::int64_t seconds = 0;
  std::int32_t nanoseconds = 0;
  /// How far the clock is ahead of UTC, if the text says so.
  std::optional<std::int32_t> offset_s;

  [[nodiscard]] double clock_seconds() const { return static_cast<double>(seconds) + nanoseconds / 1e9; }
  /// A clock with no offset shows UTC.
  [[nodiscard]] double unix_seconds() const {
    return static_cast<double>(seconds - offset_s.value_or(0)) + nanoseconds / 1e9;
  }
};

/// Nothing unless all of `text` is a date or a time of ISO 8601. Every event of a replay comes through here, and
/// libraries would need one attempt for each of the standard's forms.
std::optional<ClockTime> iso_time_in(std::string_view text);

}  // namespace skimdex
