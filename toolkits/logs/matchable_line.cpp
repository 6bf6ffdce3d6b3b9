#include "logs/matchable_line.h"

#include <simdjson.h>

#include <bit>

namespace skimdex::logs {

MatchableLine::MatchableLine(std::string_view line) : line_(line) {
  if (simdjson::validate_utf8(line)) return;
  for (std::uint32_t at = 0; at < line.size();) {
    const int length = std::max(1, std::countl_one(static_cast<unsigned char>(line[at])));
    const std::string_view character = line.substr(at, length);
    const bool is_stray = (line[at] & 0x80) != 0 && !simdjson::validate_utf8(character);
    stand_ins_ += is_stray ? "\uE000" : character;
    places_.resize(stand_ins_.size(), at);
    at += is_stray ? 1 : character.size();
  }
  places_.push_back(line.size());
}

std::string_view MatchableLine::original(std::string_view part) const {
  if (stand_ins_.empty()) return part;
  const std::size_t begin = part.begin() - stand_ins_.data();
  return line_.substr(places_[begin], places_[begin + part.size()] - places_[begin]);
}

}  // namespace skimdex::logs
