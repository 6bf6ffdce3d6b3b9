// Finds and parses the time of a table's row, whatever its column and format.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "base/iso_time.h"
#include "skimdex/event.h"
#include "tables/table_options.h"

namespace skimdex::tables {

/// Collects evidence from all times of a table, to resolve those that are ambiguous alone.
struct TimeEvidence {
  /// These say whether some date is valid only with the day first (14/03/2026), or only with the month first.
  bool has_day_first = false;
  bool has_month_first = false;
  /// These say whether all numeric times could be day counts, or dates such as 20260304.
  bool may_count_days = true;
  bool may_be_digits_of_dates = true;

  void add(const FieldValue& time);
};

/// Thread-safe.
class TimeReader {
 public:
  /// Returns the evidence of the whole table, or null for live events. It is called only for an ambiguous time.
  using GetEvidence = std::function<const TimeEvidence*()>;

  /// Throws ErrorCode::kBadRequest for an invalid option. If the events `are_live`, a date without a time of day is
  /// ignored, since their arrival time is more precise.
  TimeReader(TableOptions options, bool are_live);

  /// Returns true if a column of this name may hold the time, or a part of it.
  [[nodiscard]] bool may_hold_time(std::string_view column) const;
  /// Returns true if the time columns must stay text, because a pattern parses them.
  [[nodiscard]] bool needs_text() const { return !pattern_.empty(); }
  /// Throws ErrorCode::kBadRequest if the options name a time column that is not in `names`.
  void require_columns(const std::vector<std::string>& names) const;

  /// Returns the event's unparsed time, with date and time of day joined, or nullopt. Throws as read() does.
  [[nodiscard]] std::optional<FieldValue> time_as_given(const Event& event) const;
  /// Converts `given` to ISO 8601, or returns nullopt if time_in() reads it correctly as it is. Throws
  /// ErrorCode::kDamaged if this time cannot be parsed, and ErrorCode::kBadRequest if the table's times are ambiguous.
  [[nodiscard]] std::optional<std::string> read(const FieldValue& given, const GetEvidence& evidence) const;
  /// Returns true if a value, which need not be a time, has the format of one.
  [[nodiscard]] bool looks_like_time(const FieldValue& given) const;

 private:
  /// Describes a numeric time format: a count of days, seconds or milliseconds since an epoch.
  struct Epoch {
    std::string_view name;
    double unix_seconds_of_zero;
    double unit_s;
    /// True if the count is in local time, and not in UTC.
    bool is_local;
  };

  /// Finds the date column and the time column by their usual names. Either may be null.
  [[nodiscard]] std::pair<const Field*, const Field*> usual_columns_of(const Event& event) const;
  [[nodiscard]] ClockTime time_of_text(const std::string& text, const GetEvidence& evidence) const;
  /// Returns nullopt for plain Unix seconds, which need no conversion.
  [[nodiscard]] std::optional<ClockTime> time_of_number(const FieldValue& number, const GetEvidence& evidence) const;
  /// Formats a time as ISO 8601, in the time zone of the options if they name one.
  [[nodiscard]] std::string text_of(ClockTime time) const;

  TableOptions options_;
  bool are_live_;
  /// At most one of these two is set.
  std::string pattern_;
  const Epoch* epoch_ = nullptr;
  /// At most one of these two is set.
  const std::chrono::time_zone* zone_ = nullptr;
  std::optional<std::int32_t> offset_s_;
  /// Is set once a number rules out day counts, so that later numbers need no scan of the table.
  mutable std::atomic<bool> has_seen_seconds_ = false;
};

}  // namespace skimdex::tables
