// RE2 reads UTF-8, and no pattern matches an invalid byte. Logs in other encodings are full of such bytes, so each is
// replaced by a character of Unicode's private use area.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace skimdex::logs {

/// Presents a line to a regular expression as valid UTF-8.
class MatchableLine {
 public:
  explicit MatchableLine(std::string_view line);

  [[nodiscard]] std::string_view text() const { return stand_ins_.empty() ? line_ : stand_ins_; }
  /// Returns the original bytes that correspond to a part of text().
  [[nodiscard]] std::string_view original(std::string_view part) const;

 private:
  std::string_view line_;
  /// Both members are empty if the line is valid UTF-8. `places_` maps offsets in `stand_ins_` to offsets in the line.
  std::string stand_ins_;
  std::vector<std::uint32_t> places_;
};

}  // namespace skimdex::logs
