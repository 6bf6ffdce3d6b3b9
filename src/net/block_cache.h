// Remote files are read in blocks, which are kept in memory and in the user's cache.
#pragma once

#include "cache/cache.h"
#include "net/per_process.h"
#include "net/remote_file.h"

namespace skimdex::net {

/// Thread-safe. A forked child starts with no blocks in memory, and leaves the unflushed blocks to its parent.
class BlockCache {
 public:
  static constexpr std::uint64_t kBlockBytes = 128 << 10;

  explicit BlockCache(CacheOptions options) : options_(std::move(options)) {}

  /// Returns a block from memory or from the disk cache, or null if neither has it.
  cache::RamCache::Bytes find(const std::string& file, std::uint64_t block);
  cache::RamCache::Bytes keep(const std::string& file, std::uint64_t block, std::string bytes);
  /// Writes the new blocks to the disk cache. Call it only once their files are known not to have changed meanwhile.
  void flush();
  /// Returns true if many blocks await flush(). Beyond kMaxWaitingBytes, new blocks are kept in memory only.
  [[nodiscard]] bool wants_flush() const { return state().waiting_bytes > kMaxWaitingBytes / 4; }

 private:
  static constexpr std::uint64_t kMaxWaitingBytes = 256 << 20;

  struct State {
    explicit State(const CacheOptions& options);

    cache::RamCache::Bytes keep_in_ram(const std::string& file, std::uint64_t block, std::string bytes);

    RunOptions run;
    cache::RamCache recent;
    std::atomic<std::uint64_t> uses = 0;
    /// Guards the members below.
    std::mutex mutex;
    cache::Cache disk;
    std::optional<ScratchFolder> folder;
    std::optional<ScratchFile> waiting;
    std::vector<std::pair<std::string, cache::Frame>> offers;
    std::atomic<std::uint64_t> waiting_bytes = 0;
  };

  [[nodiscard]] State& state() const { return state_.get(options_); }

  CacheOptions options_;
  PerProcess<State> state_;
};

/// A remote file that is read through a BlockCache. Sequential reads fetch further and further ahead.
class CachedFile {
 public:
  CachedFile(const std::string& address, std::unique_ptr<RemoteFile> file, std::shared_ptr<BlockCache> cache);

  [[nodiscard]] const FileStamp& stamp() const { return file_->stamp(); }
  /// The range must lie inside the file. Not thread-safe.
  void read(std::uint64_t offset, std::span<char> bytes);

 private:
  /// Fetches the block `first`, and uncached blocks after it, in one request. Returns the block `first`.
  cache::RamCache::Bytes fetch(std::uint64_t first, std::uint64_t needed);

  std::unique_ptr<RemoteFile> file_;
  std::shared_ptr<BlockCache> cache_;
  std::string key_;
  /// The consecutive blocks that the latest fetches have read.
  EntryRange streak_;
};

}  // namespace skimdex::net
