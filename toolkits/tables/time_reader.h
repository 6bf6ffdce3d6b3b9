// Finds the time of a table's row, in whichever column and form it has it.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "base/iso_time.h"
#include "skimdex/event.h"
#include "tables/table_options.h"

namespace skimdex {

/// What all times of a table show together, where one alone has two meanings.
struct TimeClues {
  /// Whether some date can only have its day first, as 14/03/2026, or only its month.
  bool has_day_first = false;
  bool has_month_first = false;
  /// Whether all times that are numbers could be counts of days, or dates such as 20260304.
  bool may_count_days = true;
  bool may_be_digits_of_dates = true;

  void add(const FieldValue& time);
};

/// Thread-safe.
class TimeReader {
 public:
  /// Gives the clues of the whole table, or null for events that come one by one. It is called only where needed.
  using CluesOf = std::function<const TimeClues*()>;

  /// Throws ErrorCode::kBadRequest for a wrong option. If the events `are_live`, a bare date is not their time, since
  /// their arrival is more exact.
  TimeReader(TableOptions options, bool are_live);

  /// Whether a column of this name may be, or be part of, the time.
  [[nodiscard]] bool may_hold_time(std::string_view column) const;
  /// Whether cells of such columns must stay as they were typed.
  [[nodiscard]] bool needs_text() const { return !pattern_.empty(); }
  /// Throws ErrorCode::kBadRequest if the options name a column that is not among these.
  void require_columns(const std::vector<std::string>& names) const;

  /// As the event has it, with a date and a time of day joined. Nothing if it has none. Throws as read() does.
  [[nodiscard]] std::optional<FieldValue> time_as_given(const Event& event) const;
  /// Gives that as ISO 8601, unless time_in() reads it rightly as it is. Throws ErrorCode::kDamaged if this time cannot
  /// be read, and ErrorCode::kBadRequest if the table's times are ambiguous.
  [[nodiscard]] std::optional<std::string> read(const FieldValue& given, const CluesOf& clues) const;
  /// For a value that need not be a time: whether it has the form of one.
  [[nodiscard]] bool looks_like_time(const FieldValue& given) const;

 private:
  /// A count of days or seconds since some date.
  struct Count {
    std::string_view name;
    double unix_seconds_of_zero;
    double unit_s;
    /// Whether it counts on the local clock, and not in UTC.
    bool is_local;
  };

  /// The columns of the date and of the time, by their usual names. Either may be null.
  [[nodiscard]] std::pair<const Field*, const Field*> usual_columns_of(const Event& event) const;
  [[nodiscard]] ClockTime time_of_text(const std::string& text, const CluesOf& clues) const;
  /// Nothing for plain Unix seconds.
  [[nodiscard]] std::optional<ClockTime> time_of_number(const FieldValue& number, const CluesOf& clues) const;
  /// ISO 8601, on the clock of the options' zone if they name one.
  [[nodiscard]] std::string text_of(ClockTime time) const;

  TableOptions options_;
  bool are_live_;
  /// At most one of these two is set.
  std::string pattern_;
  const Count* count_ = nullptr;
  /// At most one of these two is set.
  const std::chrono::time_zone* zone_ = nullptr;
  std::optional<std::int32_t> offset_s_;
  /// Once a number has shown that the times count no days, no other needs the clues to tell.
  mutable std::atomic<bool> has_seen_seconds_ = false;
};

}  // namespace skimdex
