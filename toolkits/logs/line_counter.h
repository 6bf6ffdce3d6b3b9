#pragma once

#include <absl/container/flat_hash_map.h>
#include <re2/re2.h>

#include <deque>
#include <functional>

#include "logs/keyword_counter.h"

namespace skimdex::logs {

/// Counts a query's matches in blocks of lines, in bounded memory. Not thread-safe.
class LineCounter {
 public:
  /// Receives partial counts. The same key may appear in several calls.
  using Sink = std::function<void(KeyedCounts&&)>;

  /// Throws ErrorCode::kBadRequest if the query is wrong.
  LineCounter(const LogQuery& query, Sink sink);

  /// Returns the names of the captured fields.
  [[nodiscard]] std::vector<std::string> fields() const;
  void count(std::uint64_t file, std::string_view lines);
  void flush();

 private:
  struct Entry {
    LogCount count;
    std::uint64_t last_line = 0;
  };

  void count_group(const std::string& group, std::string_view lines);
  void count_words(const std::string& group, std::string_view lines);
  Entry& entry(std::string_view group, std::string_view item);

  const LogQuery& query_;
  Sink sink_;
  /// With `ignores_case`, the keywords are in lower case, and also lead `regexes_` for text that needs Unicode folding.
  KeywordCounter keywords_;
  bool has_ascii_keywords_;
  std::deque<RE2> regexes_;
  std::optional<RE2> capture_;
  absl::flat_hash_map<std::string, Entry> entries_;
  std::size_t held_bytes_ = 0;
  std::uint64_t line_number_ = 0;
  std::string key_;
};

}  // namespace skimdex::logs
