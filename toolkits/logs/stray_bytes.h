// RE2 reads UTF-8, and lets nothing match a byte that is no part of a character. Logs in other encodings are full of
// those, so a character of Unicode's private use area stands in for each.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace skimdex {

/// A line as a regular expression is to see it.
class MatchableLine {
 public:
  explicit MatchableLine(std::string_view line);

  /// Valid UTF-8.
  [[nodiscard]] std::string_view text() const { return stand_ins_.empty() ? line_ : stand_ins_; }
  /// The line's own bytes for a part of text().
  [[nodiscard]] std::string_view original(std::string_view part) const;

 private:
  std::string_view line_;
  /// Both are empty if the line is UTF-8. `places_` has the place in the line for each place in `stand_ins_`.
  std::string stand_ins_;
  std::vector<std::uint32_t> places_;
};

}  // namespace skimdex
