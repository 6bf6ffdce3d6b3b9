#pragma once

#include "logs/keyword_counter.h"
#include "skimdex/pack.h"

namespace skimdex {

struct LogCounts {
  /// Empty for the sum of all.
  std::string file;
  /// In step with the keywords.
  std::vector<KeywordCount> counts;
};

struct LogReport {
  std::vector<LogCounts> groups;
  /// What could be read of these files has been counted.
  std::vector<PackFault> faults;
};

/// An input is a file, a folder, a glob, a pack, or "-". A file that is named twice counts once.
LogReport count_logs(const std::vector<std::string>& inputs, const std::vector<std::string>& keywords, bool by_file,
                     const RunOptions& run);

}  // namespace skimdex
