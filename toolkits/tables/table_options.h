// What a table's file cannot tell by itself. docs/tables.md explains each option.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace skimdex {

struct TableOptions {
  enum class TotalRow : std::uint8_t { kRefuse, kSkip, kKeep };

  /// The column of the time, or those of its date and its time of day.
  std::vector<std::string> time;
  std::string time_format;
  std::string time_zone;
  /// The columns that hold text, even where it looks like a number.
  std::vector<std::string> texts;
  /// A name that iconv knows. Empty for UTF-8.
  std::string encoding;
  std::optional<bool> has_decimal_comma;
  TotalRow total_row = TotalRow::kRefuse;
  /// The names that the run uses. A column of CSV that differs from one only in case takes that spelling.
  std::vector<std::string> used_names;

  [[nodiscard]] bool says_how_to_read_times() const {
    return !time.empty() || !time_format.empty() || !time_zone.empty();
  }
};

/// An option with this value, for a message: as a pipeline has it, and as a command does.
inline std::string option_text(std::string key, const std::string& value) {
  const std::string in_yaml = "`" + key + ": " + (value.starts_with('%') ? '"' + value + '"' : value) + "`";
  std::ranges::replace(key, '_', '-');
  return in_yaml + " (--" + key + " " + value + ")";
}

}  // namespace skimdex
