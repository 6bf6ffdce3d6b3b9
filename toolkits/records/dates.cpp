#include "records/dates.h"

#include <fmt/format.h>

#include <climits>
#include <ctime>

#include "base/text.h"

namespace skimdex::records {
namespace {

constexpr std::size_t kLongestDateBytes = 100;
/// By convention, dates with points have the day first.
constexpr std::array kPlainDatePatterns{"%Y/%m/%d",      "%Y-%m-%d",  "%Y.%m.%d", "%Y年%m月%d日",  "%d.%m.%Y",
                                        "%d %b %Y",      "%d-%b-%Y",  "%d-%b-%y", "%d/%b/%Y",      "%a, %d %b %Y",
                                        "%a, %b %d, %Y", "%b %d, %Y", "%b %d %Y", "%a %b %d %T %Y"};
/// If one pattern is a prefix of another, the longer comes first.
constexpr std::array kClockPatterns{"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"};

/// Reads the time of day at the start of `text` into `parts`, and returns what follows it; null if there is none.
const char* read_clock(const char* text, std::tm& parts) {
  for (const char* pattern : kClockPatterns) {
    std::tm clock{};
    const char* rest = ::strptime(text, pattern, &clock);
    if (rest == nullptr) continue;
    std::tie(parts.tm_hour, parts.tm_min, parts.tm_sec) = std::tie(clock.tm_hour, clock.tm_min, clock.tm_sec);
    return rest;
  }
  return nullptr;
}

}  // namespace

std::optional<ClockTime> date_in(std::string_view text, const std::string& pattern) {
  if (text.size() > kLongestDateBytes || text.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string whole(text);
  std::tm parts{.tm_hour = -1, .tm_year = INT_MIN, .tm_gmtoff = LONG_MIN};
  const char* rest = ::strptime(whole.c_str(), pattern.c_str(), &parts);
  // %Y also takes a year of two digits.
  if (rest == nullptr || parts.tm_year < 1000 - 1900) return std::nullopt;
  if (parts.tm_hour < 0 && *rest != '\0') {
    const std::size_t gap = std::string_view(rest).find_first_not_of(" T,:_");
    rest = gap == std::string_view::npos || (gap == 0 && std::isdigit(static_cast<unsigned char>(rest[-1])) != 0)
               ? nullptr
               : read_clock(rest + gap, parts);
    if (rest == nullptr) return std::nullopt;
  }
  // The ISO 8601 parser checks that the day exists, and reads the fractional seconds and the zone.
  std::optional<ClockTime> time =
      iso_time_in(fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}{}", parts.tm_year + 1900, parts.tm_mon + 1,
                              parts.tm_mday, std::max(parts.tm_hour, 0), parts.tm_min, parts.tm_sec, rest));
  if (time && parts.tm_gmtoff != LONG_MIN) time->offset_s = parts.tm_gmtoff;
  return time;
}

std::optional<ClockTime> date_in(std::string_view text) {
  if (const std::optional<ClockTime> time = iso_time_in(text)) return time;
  if (number_in<double>(text)) return std::nullopt;
  static const std::vector<std::string> kPatterns(kPlainDatePatterns.begin(), kPlainDatePatterns.end());
  for (const std::string& pattern : kPatterns) {
    if (const std::optional<ClockTime> time = date_in(text, pattern)) return time;
  }
  return std::nullopt;
}

std::array<std::optional<ClockTime>, 2> date_in_both_orders(std::string_view text) {
  const bool has_dashes = text.find('-') <= 2;
  return {date_in(text, has_dashes ? "%d-%m-%Y" : "%d/%m/%Y"), date_in(text, has_dashes ? "%m-%d-%Y" : "%m/%d/%Y")};
}

bool may_be_date(std::string_view text) {
  if (number_in<double>(text)) return false;
  const auto [day_first, month_first] = date_in_both_orders(text);
  return day_first || month_first || date_in(text);
}

}  // namespace skimdex::records
