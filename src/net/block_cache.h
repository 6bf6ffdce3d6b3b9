// Remote files are read in blocks, which are kept in memory and in the user's cache.
#pragma once

#include "cache/cache.h"
#include "net/per_process.h"
#include "net/remote_file.h"

namespace skimdex {

/// Thread-safe. A forked child starts with no blocks in memory, and leaves those that wait for the disk to its parent.
class BlockCache {
 public:
  static constexpr std::uint64_t kBlockBytes = 128 << 10;

  explicit BlockCache(CacheOptions options) : options_(std::move(options)) {}

  /// Null if it is not there.
  RamCache::Bytes find(const std::string& file, std::uint64_t block);
  RamCache::Bytes keep(const std::string& file, std::uint64_t block, std::string bytes);
  /// Only now do new blocks reach the disk. Call it once their files are known not to have changed meanwhile.
  void flush();
  /// Blocks stay out of the disk cache while many wait.
  [[nodiscard]] bool wants_flush() const { return state().waiting_bytes > kMostWaitingBytes / 4; }

 private:
  static constexpr std::uint64_t kMostWaitingBytes = 256 << 20;

  struct State {
    explicit State(const CacheOptions& options);

    RamCache::Bytes keep_in_ram(const std::string& file, std::uint64_t block, std::string bytes);

    RunOptions run;
    RamCache recent;
    std::atomic<std::uint64_t> uses = 0;
    /// Guards the rest.
    std::mutex mutex;
    RamCache unused;
    Cache disk;
    std::optional<ScratchFolder> folder;
    std::optional<ScratchFile> waiting;
    std::vector<std::pair<std::string, Frame>> offers;
    std::atomic<std::uint64_t> waiting_bytes = 0;
  };

  [[nodiscard]] State& state() const { return state_.get(options_); }

  CacheOptions options_;
  PerProcess<State> state_;
};

/// A remote file, read through the cache. Reads that follow each other fetch further and further ahead.
class CachedFile {
 public:
  CachedFile(const std::string& address, std::unique_ptr<RemoteFile> file, std::shared_ptr<BlockCache> cache);

  [[nodiscard]] const FileStamp& stamp() const { return file_->stamp(); }
  /// The range must lie inside the file. Not thread-safe.
  void read(std::uint64_t offset, std::span<char> bytes);

 private:
  /// Returns the first of those it fetches.
  RamCache::Bytes fetch(std::uint64_t first, std::uint64_t needed);

  std::unique_ptr<RemoteFile> file_;
  std::shared_ptr<BlockCache> cache_;
  std::string key_;
  /// The blocks that the last fetches got without a gap.
  EntryRange streak_;
};

}  // namespace skimdex
