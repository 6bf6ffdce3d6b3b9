#pragma once

#include "base/serial.h"

namespace skimdex::logs {

struct LogQuery {
  std::vector<std::string> keywords;
  std::vector<std::string> regexes;
  bool ignores_case = false;
  bool by_file = false;
  /// Lines are grouped by the capture groups of this regular expression.
  std::string capture;
  /// If not 0, the query asks for this many of the most frequent words, or of the most frequent matches of `regexes`.
  std::uint64_t top = 0;
  SKIMDEX_FIELDS(keywords, regexes, ignores_case, by_file, capture, top)
};

struct LogCount {
  std::uint64_t lines = 0;
  /// Occurrences of one keyword do not overlap.
  std::uint64_t occurrences = 0;
  SKIMDEX_FIELDS(lines, occurrences)

  void operator+=(const LogCount& other) {
    lines += other.lines;
    occurrences += other.occurrences;
  }
};

/// A key consists of the file's number (with `by_file`), the captured fields, and an item. Every part but the item ends
/// in a line feed, so a group's keys sort together. A field that matched starts with "=". The item is a word, a
/// pattern's number, or empty for the group's line count.
struct KeyedCount {
  std::string key;
  LogCount count;
  SKIMDEX_FIELDS(key, count)
};

using KeyedCounts = std::vector<KeyedCount>;

}  // namespace skimdex::logs
