#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skimdex/run_options.h"

namespace skimdex {

struct SampleOptions {
  /// The kind is "tags", "dst", "heavy" or "wide"; docs/sample.md describes each.
  std::string kind = "wide";
  std::uint64_t events = 10'000;
  std::uint64_t files = 1;
  /// The same options always give the same events.
  std::uint64_t seed = 1;
  /// The compression is "zlib", "zstd", "lzma", "lz4" or "none".
  std::string compression = "zlib";
  /// Write RNTuples instead of TTrees.
  bool rntuple = false;
  /// Whether existing files may be replaced.
  bool force = false;
};

/// Writes ROOT files of generated events into `folder`, and returns their paths.
std::vector<std::string> sample(const std::string& folder, const SampleOptions& options, const RunOptions& run = {});

}  // namespace skimdex
