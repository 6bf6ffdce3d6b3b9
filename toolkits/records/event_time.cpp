#include "records/event_time.h"

#include <fmt/compile.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "records/dates.h"
#include "records/field.h"

namespace skimdex::records {
namespace {

constexpr Nanoseconds kDay = 86'400 * kSecond;
/// Times are limited to the years 1900 to 2179, so that differences and added durations fit in Nanoseconds.
constexpr double kEarliestSeconds = -2'208'988'800;
constexpr double kLatestSeconds = 6'626'966'400;
constexpr double kLongestDuration = 3660.0 * kDay;

/// Returns the length of a unit in nanoseconds, or 0 if `word` is not a unit.
double unit_of(std::string_view word) {
  constexpr std::array<std::pair<std::string_view, Nanoseconds>, 6> kUnits{{{" ms ", kSecond / 1000},
                                                                            {" s sec second seconds ", kSecond},
                                                                            {" m min minute minutes ", 60 * kSecond},
                                                                            {" h hour hours ", 3600 * kSecond},
                                                                            {" d day days ", kDay},
                                                                            {" w week weeks ", 7 * kDay}}};
  for (const auto& [words, unit] : kUnits) {
    if (words.find(fmt::format(" {} ", word)) != std::string_view::npos) return static_cast<double>(unit);
  }
  return 0;
}

}  // namespace

Nanoseconds wall_time() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Nanoseconds time_in(const FieldValue& value) {
  std::optional<double> seconds = std::holds_alternative<bool>(value) ? std::nullopt : real_of(value);
  Nanoseconds fraction = 0;
  if (const auto* held = std::get_if<std::string>(&value)) {
    const std::string_view text = trimmed(*held);
    const std::optional<ClockTime> date = date_in(text);
    seconds = date ? static_cast<double>(date->seconds - date->offset_s.value_or(0)) : number_in<double>(text);
    fraction = date ? date->nanoseconds : 0;
  }
  if (!seconds) {
    fail(ErrorCode::kDamaged, "its time {} is neither a date, as in 2026-03-01T12:00:00Z, nor Unix seconds",
         value_for_message(value));
  }
  if (!(*seconds >= kEarliestSeconds && *seconds < kLatestSeconds)) {
    fail(ErrorCode::kDamaged, "its time {} is not in the years 1900 to 2179{}", value_for_message(value),
         *seconds > 1e12 ? "; Unix time is in seconds, and not milliseconds" : "");
  }
  // A double of this magnitude is only precise to microseconds.
  const double whole = std::floor(*seconds);
  return static_cast<Nanoseconds>(whole) * kSecond + fraction + std::llround((*seconds - whole) * 1e6) * 1000;
}

std::string time_text(Nanoseconds time) {
  namespace chrono = std::chrono;
  const auto day = chrono::floor<chrono::days>(chrono::nanoseconds(time));
  const chrono::year_month_day date{chrono::sys_days(day)};
  const chrono::hh_mm_ss clock(chrono::nanoseconds(time) - day);
  std::string decimals = fmt::format(FMT_COMPILE(".{:09}"), clock.subseconds().count());
  while (decimals.ends_with("000")) decimals.resize(decimals.size() - 3);
  return fmt::format(FMT_COMPILE("{}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z"), static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), decimals == "." ? "" : decimals);
}

Nanoseconds duration_in(std::string_view text) {
  double total = 0;
  for (std::string_view rest = trimmed(text); !rest.empty();) {
    double count = 0;
    const auto read = std::from_chars(rest.begin(), rest.end(), count);
    rest = trimmed({read.ptr, rest.end()});
    const std::string_view word = rest.substr(0, rest.find_first_of("0123456789 "));
    if (read.ec != std::errc() || count < 0 || unit_of(word) == 0)
      fail(ErrorCode::kBadRequest, "'{}' is not a length of time such as 500ms, 30s, 5m, 1h30m or 2d", text);
    total += count * unit_of(word);
    rest = trimmed(rest.substr(word.size()));
  }
  if (!(total >= 1e6 && total <= kLongestDuration))
    fail(ErrorCode::kBadRequest, "{} is not from 1 ms to 10 years", text);
  return std::llround(total);
}

}  // namespace skimdex::records
