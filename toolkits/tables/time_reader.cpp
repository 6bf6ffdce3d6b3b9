#include "tables/time_reader.h"

#include <array>

#include "base/text.h"
#include "records/dates.h"
#include "records/event_time.h"
#include "records/field.h"

namespace skimdex::tables {
namespace {

namespace chrono = std::chrono;

/// The first of these names that a table has is its time column.
constexpr std::array<std::string_view, 8> kUsualTimeNames{"time", "timestamp", "datetime", "eventtime",
                                                          "ts",   "时间",      "date",     "日期"};
constexpr std::size_t kFirstNameOfDate = 6;
/// Smaller numbers are before March 1973. Under another name than `time`, they more likely count from some start.
constexpr double kMinUnixSeconds = 1e8;
constexpr double kMinUnixMilliseconds = 1e11;
/// A smaller number may be a time of day written as HHMMSS.
constexpr double kLatestClockDigits = 240'000;
constexpr double kSecondsInDay = 86'400;

/// "Date/Time", "date_time" and "DateTime (UTC)" are all "datetime".
std::string normalized_column_name(std::string_view column) {
  std::string name = lower_case(column);
  std::erase_if(name, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  if (name.ends_with("utc")) name.resize(name.size() - 3);
  return name;
}

std::size_t rank_of_name(std::string_view column) {
  return std::ranges::find(kUsualTimeNames, normalized_column_name(column)) - kUsualTimeNames.begin();
}

/// Returns the field with exactly this name, or else one that differs only in case, or null.
template <typename Fields>
auto* field_named(Fields& fields, const std::string& name) {
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end())
    found = std::ranges::find(fields, lower_case(name), [](const Field& field) { return lower_case(field.name); });
  return found == fields.end() ? nullptr : &*found;
}

bool is_time_of_day(const FieldValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr && text->find(':') <= 2;
}

std::optional<double> number_of(const FieldValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text != nullptr) return number_in<double>(trimmed(*text));
  return std::holds_alternative<bool>(value) ? std::nullopt : records::real_of(value);
}

/// The first range covers spreadsheet dates (1954 to 2119) and modified Julian dates. The second covers Julian dates.
bool may_be_day_count(double number) {
  return (number >= 20'000 && number < 80'000) || (number >= 2.4e6 && number < 2.5e6);
}

/// Parses a date written as one number: 20260304, 202603040805 or 20260304080500.
std::optional<ClockTime> date_in_digits(double number) {
  const auto starts_with_year = [&](double rest) { return number >= 1900 * rest && number < 2200 * rest; };
  if (!(starts_with_year(1e4) || starts_with_year(1e8) || starts_with_year(1e10)) || number != std::floor(number))
    return std::nullopt;
  std::string digits = fmt::format("{:.0f}", number);
  return iso_time_in(digits.size() == 8 ? digits : digits.insert(8, "T"));
}

ClockTime clock_time_of(double seconds) {
  // This is far outside the years that time_in() takes, and keeps the arithmetic in range.
  seconds = std::isnan(seconds) ? 1e11 : std::clamp(seconds, -1e11, 1e11);
  const std::int64_t microseconds = std::llround(seconds * 1e6);
  const chrono::seconds whole = chrono::floor<chrono::seconds>(chrono::microseconds(microseconds));
  return {whole.count(), static_cast<std::int32_t>(1000 * (microseconds - 1'000'000 * whole.count()))};
}

/// Converts Unix milliseconds, microseconds or nanoseconds. The magnitude of the number tells the unit.
ClockTime time_in_subsecond_units(const FieldValue& value, double number) {
  const std::int64_t in_second = number < 1e3 * kMinUnixMilliseconds   ? 1000
                                 : number < 1e6 * kMinUnixMilliseconds ? 1'000'000
                                                                       : records::kSecond;
  const std::optional<std::int64_t> whole = number_in<std::int64_t>(records::plain_text(value));
  ClockTime time = whole ? ClockTime{*whole / in_second,
                                     static_cast<std::int32_t>(*whole % in_second * (records::kSecond / in_second))}
                         : clock_time_of(number / static_cast<double>(in_second));
  time.offset_s = 0;
  return time;
}

/// Drops a final fraction and zone, which date_in() reads itself: strptime has no %f, and ignores the names of zones.
std::string pattern_for_strptime(std::string pattern) {
  for (const std::string_view end : {"%Z", "%z", "Z", "UTC", " ", ".%f", ",%f"}) {
    if (pattern.ends_with(end)) pattern.resize(pattern.size() - end.size());
  }
  const auto has = [&](std::string_view part) { return pattern.find(part) != std::string::npos; };
  const char* problem = has("%Z")                ? "%Z may stand only at its end"
                        : has("%H") && has("%p") ? "with %p, the hour is %I"
                        : !has("%Y") && !has("%y") && !has("%F") && !has("%D") && !has("%c") && !has("%x")
                            ? "it needs a date with a year; if that has a column of its own, give the time as DATE,TIME"
                            : nullptr;
  if (problem != nullptr) fail(ErrorCode::kBadRequest, "time_format: {}", problem);
  return pattern;
}

}  // namespace

void TimeEvidence::add(const FieldValue& time) {
  if (const std::optional<double> number = number_of(time)) {
    may_count_days &= may_be_day_count(*number);
    may_be_digits_of_dates = may_be_digits_of_dates && date_in_digits(*number);
  } else if (const auto* text = std::get_if<std::string>(&time)) {
    const auto [day_first, month_first] = records::date_in_both_orders(trimmed(*text));
    has_day_first |= day_first && !month_first;
    has_month_first |= month_first && !day_first;
  }
}

TimeReader::TimeReader(TableOptions options, bool are_live) : options_(std::move(options)), are_live_(are_live) {
  static constexpr std::array<Epoch, 5> kEpochs{{{"unix", 0, 1, false},
                                                 {"unix_ms", 0, 1e-3, false},
                                                 {"excel", -25'569 * kSecondsInDay, kSecondsInDay, true},
                                                 {"mjd", -40'587 * kSecondsInDay, kSecondsInDay, false},
                                                 {"jd", -2'440'587.5 * kSecondsInDay, kSecondsInDay, false}}};
  if (options_.time.size() > 2)
    fail(ErrorCode::kBadRequest, "time takes one column, or those of the date and the time of day");
  const std::string& format = options_.time_format;
  if (const auto* count = std::ranges::find(kEpochs, format, &Epoch::name); count != kEpochs.end()) {
    epoch_ = count;
  } else if (!format.empty()) {
    if (format.find('%') == std::string::npos) {
      fail(ErrorCode::kBadRequest,
           "time_format is unix, unix_ms, excel, mjd, jd, or a pattern such as \"%d/%m/%Y\", and not '{}'", format);
    }
    pattern_ = pattern_for_strptime(format);
  }
  if (options_.time_zone.empty()) return;
  if (const std::optional<ClockTime> fixed = iso_time_in("1970-01-01T00:00:00 " + options_.time_zone)) {
    offset_s_ = fixed->offset_s;
    return;
  }
  try {
    zone_ = chrono::locate_zone(options_.time_zone);
  } catch (const std::runtime_error&) {
    fail(ErrorCode::kBadRequest, "'{}' is no time zone such as Europe/Zurich or +08:00", options_.time_zone);
  }
}

bool TimeReader::may_hold_time(std::string_view column) const {
  if (options_.time.empty()) return rank_of_name(column) < kUsualTimeNames.size();
  return std::ranges::count(options_.time, lower_case(column), lower_case) > 0;
}

void TimeReader::require_columns(const std::vector<std::string>& names) const {
  for (const std::string& wanted : options_.time) {
    if (std::ranges::count(names, lower_case(wanted), lower_case) == 0)
      fail(ErrorCode::kBadRequest, "it has no column {} for the time; its columns are {}", wanted, join_some(names));
  }
}

std::pair<const Field*, const Field*> TimeReader::usual_columns_of(const Event& event) const {
  std::array<const Field*, kUsualTimeNames.size() + 1> by_rank{};
  for (const Field& field : event.fields) {
    const std::size_t rank = rank_of_name(field.name);
    if (by_rank[rank] != nullptr || !records::is_present(&field.value)) continue;
    const double number = number_of(field.value).value_or(kMinUnixSeconds);
    if (rank == 0 || number >= kMinUnixSeconds || date_in_digits(number) || options_.has_time_options())
      by_rank[rank] = &field;
  }
  const auto first_of = [&](std::size_t begin, std::size_t end) {
    const auto* found =
        std::find_if(&by_rank[begin], &by_rank[end], [](const Field* field) { return field != nullptr; });
    return found == &by_rank[end] ? nullptr : *found;
  };
  const Field* time = first_of(0, kFirstNameOfDate);
  const Field* date = first_of(kFirstNameOfDate, kUsualTimeNames.size());
  const ErrorCode ambiguity_code = are_live_ ? ErrorCode::kDamaged : ErrorCode::kBadRequest;
  if (time != nullptr && !options_.time_zone.empty() && lower_case(time->name).find("utc") != std::string::npos)
    fail(ambiguity_code, "its column {} names another zone than time_zone; to read it in that, give {}", time->name,
         option_text("time", time->name));
  if (date == nullptr || (time == nullptr && are_live_)) return {nullptr, time};
  const auto unnamed = std::ranges::find_if(event.fields, is_time_of_day, &Field::value);
  const Field* clock =
      time != nullptr ? (number_of(time->value).value_or(kLatestClockDigits) < kLatestClockDigits ? time : nullptr)
      : unnamed != event.fields.end() && records::plain_text(date->value).find(':') == std::string::npos ? &*unnamed
                                                                                                         : nullptr;
  if (clock != nullptr) {
    fail(ambiguity_code, "its {0} may be the time of day of its {1}; give {2}, or just the column that is the time",
         clock->name, date->name, option_text("time", date->name + "," + clock->name));
  }
  return {date, time};
}

std::optional<FieldValue> TimeReader::time_as_given(const Event& event) const {
  const FieldValue* time = nullptr;
  const FieldValue* date = nullptr;
  std::list<FieldValue> members;
  if (options_.time.empty()) {
    time = event.find("time");
    const bool is_whole = records::is_present(time) && !is_time_of_day(*time) &&
                          number_of(*time).value_or(kLatestClockDigits) >= kLatestClockDigits;
    if (is_whole) return *time;
    const auto [of_date, of_time] = usual_columns_of(event);
    date = of_date != nullptr ? &of_date->value : nullptr;
    time = of_time != nullptr ? &of_time->value : std::exchange(date, nullptr);
  } else {
    const auto value_named = [&](const std::string& name) {
      const Field* field = field_named(event.fields, name);
      return field != nullptr ? &field->value : records::find_field(event, name, members);
    };
    time = value_named(options_.time.back());
    if (options_.time.size() == 2) date = value_named(options_.time[0]);
  }
  if (!records::is_present(time)) return std::nullopt;
  if (!records::is_present(date) || (options_.time.size() != 2 && !is_time_of_day(*time))) return *time;
  // pandas writes a date with its midnight.
  std::string day = records::plain_text(*date);
  if (day.ends_with(" 00:00:00")) day.resize(day.rfind(' '));
  return day + " " + records::plain_text(*time);
}

bool TimeReader::looks_like_time(const FieldValue& given) const {
  if (const std::optional<double> number = pattern_.empty() ? number_of(given) : std::nullopt)
    return epoch_ != nullptr && epoch_->unix_seconds_of_zero + *number * epoch_->unit_s >= kMinUnixSeconds;
  const std::string text(trimmed(records::plain_text(given)));
  return pattern_.empty() ? records::may_be_date(text) : records::date_in(text, pattern_).has_value();
}

ClockTime TimeReader::time_of_text(const std::string& text, const GetEvidence& evidence) const {
  if (const std::optional<ClockTime> time =
          pattern_.empty() ? records::date_in(text) : records::date_in(text, pattern_))
    return *time;
  if (!pattern_.empty())
    fail(ErrorCode::kDamaged, "its time {} does not fit {}", records::value_for_message(text), options_.time_format);
  const auto [day_first, month_first] = records::date_in_both_orders(text);
  if (!day_first && !month_first) {
    fail(ErrorCode::kDamaged,
         "its time {} is no valid date, or has a zone or form that is not known; a form is given as in {}",
         records::value_for_message(text), option_text("time_format", "%d/%m/%y"));
  }
  if (!day_first || !month_first || day_first->seconds == month_first->seconds)
    return day_first ? *day_first : *month_first;
  const TimeEvidence* all = evidence();
  if (all != nullptr && all->has_day_first != all->has_month_first)
    return all->has_day_first ? *day_first : *month_first;
  const char mark = text.find('-') <= 2 ? '-' : '/';
  fail(all != nullptr ? ErrorCode::kBadRequest : ErrorCode::kDamaged,
       "its time {0} may have the day or the month first; give {1}, or %m{2}%d{2}%Y", records::value_for_message(text),
       option_text("time_format", fmt::format("%d{0}%m{0}%Y", mark)), mark);
}

std::optional<ClockTime> TimeReader::time_of_number(const FieldValue& value, const GetEvidence& evidence) const {
  const double number = *number_of(value);
  if (epoch_ != nullptr) {
    const double seconds = epoch_->unix_seconds_of_zero + number * epoch_->unit_s;
    // A count of days has too few digits for more than milliseconds.
    ClockTime time = clock_time_of(epoch_->unit_s > 1 ? std::round(seconds * 1000) / 1000 : seconds);
    if (!epoch_->is_local) time.offset_s = 0;
    return time;
  }
  if (const std::optional<ClockTime> date = date_in_digits(number)) {
    const TimeEvidence* all = evidence();
    if (all == nullptr || all->may_be_digits_of_dates) return date;
  }
  if (number >= kMinUnixMilliseconds) return time_in_subsecond_units(value, number);
  if (has_seen_seconds_) return std::nullopt;
  if (const TimeEvidence* all = may_be_day_count(number) ? evidence() : nullptr;
      all != nullptr && all->may_count_days) {
    fail(ErrorCode::kBadRequest, "its time {} may count days or seconds; give {}, or mjd, jd or unix",
         records::plain_text(value), option_text("time_format", "excel"));
  }
  has_seen_seconds_ = !are_live_ && !may_be_day_count(number);
  return std::nullopt;
}

std::string TimeReader::text_of(ClockTime time) const {
  const chrono::seconds seconds(time.seconds - time.offset_s.value_or(0));
  // This call throws for years that Nanoseconds cannot hold.
  records::time_in(std::int64_t{seconds.count()});
  std::optional<std::int32_t> offset_s = offset_s_ ? offset_s_ : time.offset_s;
  if (zone_ != nullptr && time.offset_s) {
    offset_s = zone_->get_info(chrono::sys_seconds(seconds)).offset.count();
  } else if (zone_ != nullptr) {
    const chrono::local_info local = zone_->get_info(chrono::local_seconds(seconds));
    if (local.result != chrono::local_info::unique) {
      fail(ErrorCode::kDamaged, "the clocks of {} change at its time, and show it {}; write its offset after it",
           options_.time_zone, local.result == chrono::local_info::ambiguous ? "twice" : "never");
    }
    offset_s = local.first.offset.count();
  }
  // ISO 8601 has no offsets with seconds, as some zones had a century ago.
  const std::int32_t minutes = offset_s.value_or(0) / 60;
  const std::int64_t unix_seconds = seconds.count() - (time.offset_s ? 0 : offset_s.value_or(0));
  std::string text =
      records::time_text((unix_seconds + std::int64_t{60} * minutes) * records::kSecond + time.nanoseconds);
  if (minutes == 0) return text;
  text.pop_back();
  return fmt::format("{}{}{:02}:{:02}", text, minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60);
}

std::optional<std::string> TimeReader::read(const FieldValue& given, const GetEvidence& evidence) const {
  std::optional<ClockTime> time;
  if (pattern_.empty() && number_of(given)) {
    time = time_of_number(given, evidence);
    if (!time && !options_.time_zone.empty()) time.emplace(clock_time_of(*number_of(given))).offset_s = 0;
  } else if (const std::string text = records::plain_text(given);
             !pattern_.empty() || !options_.time_zone.empty() || !iso_time_in(text)) {
    time = time_of_text(std::string(trimmed(text)), evidence);
  }
  return time ? std::optional(text_of(*time)) : std::nullopt;
}

}  // namespace skimdex::tables
