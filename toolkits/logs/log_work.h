// Runs the part of a log count that falls to one thread, or to one worker of a Dask cluster.
#pragma once

#include "logs/log_query.h"
#include "skimdex/pack.h"

namespace skimdex::logs {

/// Selects the lines of a file that start in a byte range. Only a large uncompressed file has several ranges.
struct LogRange {
  std::uint64_t file = 0;
  std::string name;
  /// The pack's address is empty for a file that is not in a pack.
  std::string pack;
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
  /// A Dask worker checks the file's first bytes against these, since its machine may have another file at that path.
  std::uint64_t head_bytes = 0;
  std::uint64_t head_checksum = 0;
  SKIMDEX_FIELDS(file, name, pack, begin, end, head_bytes, head_checksum)
};

struct LogWork {
  LogQuery query;
  std::vector<LogRange> ranges;
  SKIMDEX_FIELDS(query, ranges)
};

/// Maps a file's number to the reason why it could not be read to its end.
using LogErrors = std::map<std::uint64_t, std::string>;

struct LogAnswer {
  KeyedCounts counts;
  LogErrors errors;
  SKIMDEX_FIELDS(counts, errors)
};

/// Maps addresses to open packs.
using OpenPacks = std::map<std::string, Pack>;

/// Counts `work` into `sink`, and opens missing packs without a cache. Often calls `on_block`, which may throw.
LogErrors do_log_work(const LogWork& work, OpenPacks packs, const std::function<void(KeyedCounts&&)>& sink,
                      const std::function<void()>& on_block);

}  // namespace skimdex::logs
