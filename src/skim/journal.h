#pragma once

#include <map>

#include "cache/disk_cache.h"

namespace skimdex::skim {

/// The chunks that a transfer has received, in a file that outlasts a failed or killed command. Not thread-safe.
class Journal {
 public:
  /// Takes up what is whole in the file `lasting`. If that is empty, or another command has it, it uses `scratch`.
  Journal(const std::string& lasting, const std::string& scratch);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Where the journal of an output lies.
  static std::string path_beside(const std::string& output);

  /// Adds frames of an earlier command for some of `wanted`, and returns the other entries. `key` is the cache's.
  EntryRanges find(const std::string& key, const cache::BranchSet& branches, EntryRanges wanted,
                   std::vector<cache::Frame>& frames) const;
  cache::Frame add(const std::string& key, const cache::BranchSet& branches, EntryRanges entries,
                   std::string_view chunk);
  /// The output is whole, so the file goes with this object.
  void discard() { is_needed_ = false; }

 private:
  struct Head;

  void recover();

  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  bool is_needed_ = true;
  /// By the key and the branches.
  std::multimap<std::string, cache::Frame> earlier_;
};

}  // namespace skimdex::skim
