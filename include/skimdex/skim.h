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

struct NamedCut {
  /// Letters, digits, `_`, `-` and `.`.
  std::string name;
  std::string cut;
};

struct WarmOptions {
  /// As in SkimOptions.
  std::vector<std::string> branches;
  /// Keep the events until the cache is cleared.
  bool pin = false;
};

struct SkimReport {
  std::uint64_t events = 0;
  std::uint64_t events_from_cache = 0;
  /// Compressed bytes of events read from the sources, for the cut and for the copy. Outputs of one pass share them.
  std::uint64_t bytes_read = 0;
  /// The size of the output.
  std::uint64_t bytes_written = 0;
};

struct WarmReport {
  SkimReport fetched;
  /// False if the cache had no room for some of them.
  bool is_complete = true;
};

}  // namespace skimdex
