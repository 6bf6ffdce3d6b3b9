#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skimdex {

/// Events that were fetched, and selections that had to read files, are kept for later calls and other processes.
struct CacheOptions {
  bool enabled = true;
  /// Empty means SKIMDEX_CACHE, or else `skimdex` in the XDG cache folder.
  std::string folder;
  /// Nothing means SKIMDEX_CACHE_SIZE, or else 2 GB.
  std::optional<std::uint64_t> disk_bytes;
  /// For each open Dataset.
  std::uint64_t ram_bytes = 100'000'000;
};

struct CacheStats {
  std::string folder;
  std::uint64_t limit_bytes = 0;
  std::uint64_t used_bytes = 0;
  /// Entries of any tree. One that is held with two sets of branches counts twice.
  std::uint64_t events = 0;
  std::uint64_t pinned_events = 0;
  /// One for each file and cut.
  std::uint64_t selections = 0;
  /// Events that were asked for, and were or were not there.
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
};

CacheStats cache_stats(const CacheOptions& options = {});

/// Pinned events go too.
void clear_cache(const CacheOptions& options = {});

}  // namespace skimdex
