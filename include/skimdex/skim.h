#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace skimdex {

struct SkimOptions {
  /// The ROOT file to write.
  std::string output;
  /// Globs of the branches to keep; none keeps all. Counters come along.
  std::vector<std::string> branches;
  /// Whether an existing output may be replaced.
  bool force = false;
};

struct SkimReport {
  std::uint64_t events = 0;
  /// Compressed bytes read from the sources.
  std::uint64_t bytes_read = 0;
  /// The size of the output.
  std::uint64_t bytes_written = 0;
};

}  // namespace skimdex
