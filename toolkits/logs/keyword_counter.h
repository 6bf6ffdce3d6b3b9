#pragma once

#include "logs/log_query.h"

namespace skimdex::logs {

/// Counts many keywords in one pass, using a hash table of their n-grams of up to four bytes. Thread-safe.
class KeywordCounter {
 public:
  /// Throws ErrorCode::kBadRequest if a keyword is empty or holds a line feed.
  explicit KeywordCounter(std::vector<std::string> keywords);

  /// Adds to `counts`, which has one entry for each keyword. `lines` must hold whole lines.
  void count(std::string_view lines, std::vector<LogCount>& counts) const;

 private:
  struct Gram {
    std::uint32_t bytes = 0;
    std::uint32_t keyword = 0;
    std::uint32_t offset = 0;
  };
  /// Finds candidates for the keywords whose n-grams have one width. Each keyword has an n-gram at each of its first
  /// `stride` offsets, so the text is probed only every `stride` bytes.
  struct Prefilter {
    std::size_t width = 0;
    std::size_t stride = 0;
    std::vector<std::uint8_t> may_match;
    /// The n-grams are sorted by their bytes, and then by descending offset.
    std::vector<Gram> grams;
  };
  struct Scan;

  void verify(const Prefilter& filter, std::uint32_t bytes, std::size_t at, Scan& scan) const;

  std::vector<std::string> keywords_;
  std::vector<Prefilter> prefilters_;
};

}  // namespace skimdex::logs
