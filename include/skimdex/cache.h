#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skimdex {

/// Columns, events and descriptions that were read from files are kept for later calls and other processes, and so are
/// the outcomes of cuts that had to read files.
struct CacheOptions {
  bool enabled = true;
  /// If this is empty, the folder is SKIMDEX_CACHE, or else `skimdex` in the XDG cache folder.
  std::string folder;
  /// If this is not set, the limit is SKIMDEX_CACHE_SIZE, or else 2 GB.
  std::optional<std::uint64_t> disk_bytes;
  /// The limit on memory, which applies to each open Dataset separately.
  std::uint64_t ram_bytes = 100'000'000;
};

struct CacheStats {
  std::string folder;
  std::uint64_t limit_bytes = 0;
  std::uint64_t used_bytes = 0;
  /// The number of cached entries of any tree. An entry that is held with two sets of branches counts twice.
  std::uint64_t events = 0;
  std::uint64_t pinned_events = 0;
  /// The number of cached selections. There is one for each pair of file and cut.
  std::uint64_t selections = 0;
  /// The numbers of requested events that were, and were not, in the cache.
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  /// The number and size of the cached columns. Each file's column counts by itself, even if only a part is there.
  std::uint64_t columns = 0;
  std::uint64_t column_bytes = 0;
  /// The number of cached descriptions: of files, of their trees, and of the profiles that they were read with.
  std::uint64_t descriptions = 0;
};

CacheStats cache_stats(const CacheOptions& options = {});

/// Empties the cache, including pinned events.
void clear_cache(const CacheOptions& options = {});

}  // namespace skimdex
