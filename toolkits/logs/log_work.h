// The part of a count that one thread, or one worker of a farm, does.
#pragma once

#include "logs/log_query.h"
#include "skimdex/pack.h"

namespace skimdex {

/// The lines of a file that start in a range. Only a large plain file has more than one.
struct LogShare {
  std::uint64_t file = 0;
  std::string name;
  /// Empty for a loose file.
  std::string pack;
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
  /// For a farm: the file's start as its sender saw it, since another machine may have another file at that path.
  std::uint64_t head_bytes = 0;
  std::uint64_t head_checksum = 0;
  SKIMDEX_FIELDS(file, name, pack, begin, end, head_bytes, head_checksum)
};

struct LogWork {
  LogQuery query;
  std::vector<LogShare> shares;
  SKIMDEX_FIELDS(query, shares)
};

/// By file: why it could not be read to its end.
using LogTroubles = std::map<std::uint64_t, std::string>;

struct LogAnswer {
  KeyedCounts counts;
  LogTroubles troubles;
  SKIMDEX_FIELDS(counts, troubles)
};

/// By their addresses.
using OpenPacks = std::map<std::string, Pack>;

/// Opens, with no cache, the packs that `packs` lacks. Calls `on_block` often. That may throw.
LogTroubles do_log_work(const LogWork& work, OpenPacks packs, const std::function<void(KeyedCounts&&)>& sink,
                        const std::function<void()>& on_block);

}  // namespace skimdex
