#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace skimdex::inline base {

/// A local date and time, with its offset from UTC if that is known.
struct ClockTime {
  /// Seconds since 1970-01-01T00:00 in the same local time.
  std::int64_t seconds = 0;
  std::int32_t nanoseconds = 0;
  /// How far the local time is ahead of UTC, if the text says so.
  std::optional<std::int32_t> offset_s;

  [[nodiscard]] double clock_seconds() const { return static_cast<double>(seconds) + nanoseconds / 1e9; }
  /// Returns seconds since the Unix epoch. A time with no offset is taken as UTC.
  [[nodiscard]] double unix_seconds() const {
    return static_cast<double>(seconds - offset_s.value_or(0)) + nanoseconds / 1e9;
  }
};

/// Parses an ISO 8601 date or time, and returns nullopt unless all of `text` is one. It is written by hand because it
/// runs for every event of a replay, and libraries would need one attempt for each form of the standard.
std::optional<ClockTime> iso_time_in(std::string_view text);

}  // namespace skimdex::inline base
