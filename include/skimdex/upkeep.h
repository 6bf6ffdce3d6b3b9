// Maintenance of datasets. All these functions are safe while other processes read and write.
#pragma once

#include <chrono>

#include "skimdex/index.h"

namespace skimdex {

/// Takes files, indexed or failed, out of the next version. Each of `files` is a path or a glob. Returns their number.
std::uint64_t remove_files(const std::string& dataset, const std::vector<std::string>& files);

struct RelocateReport {
  std::uint64_t files_moved = 0;
  /// The files that are missing or different at the new place. They keep their old addresses.
  std::vector<SkippedFile> skipped;
};

/// Records that the folder or file `from` has moved to `to`. Copies are read to verify their checksums.
RelocateReport relocate(const std::string& dataset, const std::string& from, const std::string& to,
                        const RunOptions& run = {});

struct CompactReport {
  std::uint64_t version = 0;
  std::uint64_t segments_before = 0;
  std::uint64_t segments_after = 0;
};

/// Adds a version that merges small segments and drops the rows of removed files. It reads no source file.
CompactReport compact(const std::string& dataset, const RunOptions& run = {});

struct PruneReport {
  std::uint64_t versions_expired = 0;
  /// Old versions that stay, since some process has them open.
  std::uint64_t versions_in_use = 0;
  std::uint64_t bytes_freed = 0;
  /// The size of objects that no version needs, but that stay because they are less than a day old.
  std::uint64_t bytes_waiting = 0;
};

/// Expires all but the latest `keep` versions, and deletes what only they needed.
PruneReport prune(const std::string& dataset, std::uint64_t keep, const RunOptions& run = {});

struct VersionDescription {
  std::uint64_t version = 0;
  /// If the version has expired, the fields below are unknown.
  bool is_expired = false;
  std::chrono::sys_seconds made;
  /// The command that made the version, such as "index" or "compact".
  std::string command;
  std::uint64_t files = 0;
  std::uint64_t events = 0;
};

/// Returns the dataset's versions, the oldest first.
std::vector<VersionDescription> versions(const std::string& dataset);

}  // namespace skimdex
