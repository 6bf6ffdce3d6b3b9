#pragma once

#include <map>

#include "cache/disk_cache.h"

namespace skimdex::skim {

/// The chunks that a transfer has received, in a file that outlasts a failed or killed command. Not thread-safe.
class Journal {
 public:
  /// Recovers the complete chunks in the file `lasting`. Uses `scratch` if that path is empty or the file is locked.
  Journal(const std::string& lasting, const std::string& scratch);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Returns the path of an output's journal.
  static std::string path_beside(const std::string& output);

  /// Adds the frames that an earlier command received for `wanted`, and returns the rest. `key` is a cache key.
  EntryRanges find(const std::string& key, const cache::BranchSet& branches, EntryRanges wanted,
                   std::vector<cache::Frame>& frames) const;
  cache::Frame add(const std::string& key, const cache::BranchSet& branches, EntryRanges entries,
                   std::string_view chunk);
  /// Has the destructor delete the file. Call it once the output is complete.
  void discard() { is_needed_ = false; }

 private:
  struct Head;

  void recover();

  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  bool is_needed_ = true;
  /// The frames of earlier commands, by a digest of the cache key and the branches.
  std::multimap<std::string, cache::Frame> earlier_;
};

}  // namespace skimdex::skim
