#pragma once

#include "logs/log_query.h"

namespace skimdex {

/// Finds candidates for all keywords at once, by a table of their first few bytes. Thread-safe.
class KeywordCounter {
 public:
  /// Refuses one that is empty or holds a line feed.
  explicit KeywordCounter(std::vector<std::string> keywords);

  /// Adds to `counts`, which are in step with the keywords. `lines` must not end within one.
  void count(std::string_view lines, std::vector<LogCount>& counts) const;

 private:
  struct Gram {
    std::uint32_t bytes = 0;
    std::uint32_t keyword = 0;
    std::uint32_t offset = 0;
  };
  /// For the keywords whose grams have one width. Each has a gram at `stride` offsets, so the text needs a look only
  /// at every such step.
  struct Sieve {
    std::size_t width = 0;
    std::size_t stride = 0;
    std::vector<std::uint8_t> may_match;
    /// By their bytes, and then with the greatest offset first.
    std::vector<Gram> grams;
  };
  struct Scan;

  void verify(const Sieve& sieve, std::uint32_t bytes, std::size_t at, Scan& scan) const;

  std::vector<std::string> keywords_;
  std::vector<Sieve> sieves_;
};

}  // namespace skimdex
