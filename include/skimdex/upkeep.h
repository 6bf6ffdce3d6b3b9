// What keeps a dataset in order. All of it is safe beside other readers and writers.
#pragma once

#include <chrono>

#include "skimdex/index.h"

namespace skimdex {

/// Takes files, indexed or failed, out of the next version. Each of `files` is a path or a glob. Returns their number.
std::uint64_t remove_files(const std::string& dataset, const std::vector<std::string>& files);

struct RelocateReport {
  std::uint64_t files_moved = 0;
  /// Not found at their new place, or not the same there. They keep their addresses.
  std::vector<SkippedFile> skipped;
};

/// Notes that the folder or file `from` is now `to`. Copies are read, to verify their checksums.
RelocateReport relocate(const std::string& dataset, const std::string& from, const std::string& to,
                        const RunOptions& run = {});

struct CompactReport {
  std::uint64_t version = 0;
  std::uint64_t segments_before = 0;
  std::uint64_t segments_after = 0;
};

/// Adds a version in which small segments are merged, and rows of files that have left are dropped. Reads no source.
CompactReport compact(const std::string& dataset, const RunOptions& run = {});

struct PruneReport {
  std::uint64_t versions_expired = 0;
  /// Old versions that stay, since some process has them open.
  std::uint64_t versions_in_use = 0;
  std::uint64_t bytes_freed = 0;
  /// Of what no version needs, but is less than a day old.
  std::uint64_t bytes_waiting = 0;
};

/// Expires all but the latest `keep` versions, and deletes what only they needed.
PruneReport prune(const std::string& dataset, std::uint64_t keep, const RunOptions& run = {});

struct VersionDescription {
  std::uint64_t version = 0;
  /// Then nothing else is known of it.
  bool is_expired = false;
  std::chrono::sys_seconds made;
  /// Such as "index" or "compact".
  std::string command;
  std::uint64_t files = 0;
  std::uint64_t events = 0;
};

/// The oldest first.
std::vector<VersionDescription> versions(const std::string& dataset);

}  // namespace skimdex
