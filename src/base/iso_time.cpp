#include "base/iso_time.h"

#include <chrono>

namespace skimdex::inline base {
namespace {

class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : rest_(text) {}

  std::optional<ClockTime> read() {
    namespace chrono = std::chrono;
    const int year = digits(4, 9999);
    const bool has_dashes = take("-");
    const unsigned month = digits(2, 12);
    is_valid_ &= take("-") == has_dashes;
    const chrono::year_month_day date{chrono::year(year), chrono::month(month), chrono::day(digits(2, 31))};
    ClockTime time;
    if (take("Tt ")) {
      time.seconds = hours_and_minutes();
      if (take(":") || is_at_digit()) time.seconds += digits(2, 60);
      if (take(".,")) time.nanoseconds = decimals();
      take(" ");
      const bool is_behind = rest_.starts_with('-');
      if (take("+-")) {
        time.offset_s = is_behind ? -hours_and_minutes() : hours_and_minutes();
      } else if (rest_ == "Z" || rest_ == "z" || rest_ == "UTC" || rest_ == "GMT") {
        time.offset_s = 0;
        rest_ = {};
      }
    }
    if (!is_valid_ || !rest_.empty() || !date.ok()) return std::nullopt;
    time.seconds += std::int64_t{chrono::sys_days(date).time_since_epoch().count()} * 86'400;
    return time;
  }

 private:
  [[nodiscard]] bool is_at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  bool take(std::string_view one_of) {
    const bool is_there = !rest_.empty() && one_of.find(rest_[0]) != std::string_view::npos;
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }

  int digits(int count, int max) {
    int number = 0;
    for (; count > 0 && is_at_digit(); --count, rest_.remove_prefix(1)) number = 10 * number + (rest_[0] - '0');
    is_valid_ &= count == 0 && number <= max;
    return number;
  }

  int hours_and_minutes() {
    const int hours = digits(2, 23);
    return 3600 * hours + (take(":") || is_at_digit() ? 60 * digits(2, 59) : 0);
  }

  int decimals() {
    int fraction = 0;
    is_valid_ &= is_at_digit();
    for (int unit = 100'000'000; is_at_digit(); unit /= 10) fraction += unit * digits(1, 9);
    return fraction;
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

}  // namespace

std::optional<ClockTime> iso_time_in(std::string_view text) { return IsoReader(text).read(); }

}  // namespace skimdex::inline base
