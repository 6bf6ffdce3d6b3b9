#pragma once

#include "base/serial.h"

namespace skimdex {

struct LogQuery {
  std::vector<std::string> keywords;
  std::vector<std::string> regexes;
  bool ignores_case = false;
  bool by_file = false;
  /// A regular expression whose groups divide the lines.
  std::string capture;
  /// If not 0, so many of the commonest words are wanted, or of the texts that `regexes` match.
  std::uint64_t top = 0;
  SKIMDEX_FIELDS(keywords, regexes, ignores_case, by_file, capture, top)
};

struct LogCount {
  std::uint64_t lines = 0;
  /// Those of one keyword do not overlap.
  std::uint64_t occurrences = 0;
  SKIMDEX_FIELDS(lines, occurrences)

  void operator+=(const LogCount& other) {
    lines += other.lines;
    occurrences += other.occurrences;
  }
};

/// A key is the file's number if that divides, the captured fields, and an item. All but the item end in a line feed,
/// so a group's keys sort together. A field that has matched starts with "=". The item is a word, a pattern's number,
/// or empty for the group's own lines.
struct KeyedCount {
  std::string key;
  LogCount count;
  SKIMDEX_FIELDS(key, count)
};

using KeyedCounts = std::vector<KeyedCount>;

}  // namespace skimdex
