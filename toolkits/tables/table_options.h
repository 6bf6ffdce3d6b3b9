// Holds the settings that cannot be detected from a table's file. docs/tables.md explains each option.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace skimdex::tables {

struct TableOptions {
  enum class TotalRow : std::uint8_t { kRefuse, kSkip, kKeep };

  /// Names the time column, or the two columns of the date and the time of day.
  std::vector<std::string> time;
  std::string time_format;
  std::string time_zone;
  /// Names the columns that hold text, even where it looks like a number.
  std::vector<std::string> texts;
  /// The encoding is a name that iconv knows, or empty for UTF-8.
  std::string encoding;
  std::optional<bool> has_decimal_comma;
  TotalRow total_row = TotalRow::kRefuse;
  /// Lists the field names that the run uses. A CSV column that differs from one only in case takes that spelling.
  std::vector<std::string> used_names;

  [[nodiscard]] bool has_time_options() const { return !time.empty() || !time_format.empty() || !time_zone.empty(); }
};

/// Spells an option for a message, in YAML and as a flag. A leading % is quoted, as YAML requires.
inline std::string option_text(std::string key, const std::string& value) {
  const std::string yaml = "`" + key + ": " + (value.starts_with('%') ? '"' + value + '"' : value) + "`";
  std::ranges::replace(key, '_', '-');
  return yaml + " (--" + key + " " + value + ")";
}

}  // namespace skimdex::tables
