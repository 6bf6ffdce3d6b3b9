// Checks files before their entries are handed to tools that read them directly, and cannot know what was indexed.
#pragma once

#include "skimdex/dataset.h"

namespace skimdex::dataset {

/// Throws unless the dataset's files at these addresses are as they were indexed. Returns their numbers, in that order.
std::vector<std::uint64_t> require_unchanged(const Dataset& dataset, const std::vector<std::string>& addresses,
                                             const RunOptions& run);

struct FileHeader {
  std::uint64_t entries = 0;
  /// ROOT's UUID of the file, as 32 hex digits.
  std::string uuid;
};

/// Returns the headers of the dataset's files at these addresses. Throws if one has changed.
std::vector<FileHeader> headers_of(const Dataset& dataset, const std::vector<std::string>& addresses,
                                   const RunOptions& run);

}  // namespace skimdex::dataset
