// Remote files are read in blocks, which are kept in memory and in the user's cache.
#pragma once

#include "cache/cache.h"
#include "net/remote_file.h"

namespace skimdex {

/// Thread-safe.
class BlockCache {
 public:
  static constexpr std::uint64_t kBlockBytes = 128 << 10;

  explicit BlockCache(const CacheOptions& options);

  /// Null if it is not there.
  RamCache::Bytes find(const std::string& file, std::uint64_t block);
  RamCache::Bytes keep(const std::string& file, std::uint64_t block, std::string bytes);
  /// Only now do new blocks reach the disk. Call it once their files are known not to have changed meanwhile.
  void flush();
  /// Blocks stay out of the disk cache while many wait.
  [[nodiscard]] bool wants_flush() const { return waiting_bytes_ > kMostWaitingBytes / 4; }

 private:
  static constexpr std::uint64_t kMostWaitingBytes = 256 << 20;

  RamCache::Bytes keep_in_ram(const std::string& file, std::uint64_t block, std::string bytes);

  RunOptions run_;
  RamCache recent_;
  std::atomic<std::uint64_t> uses_ = 0;
  /// Guards the rest.
  std::mutex mutex_;
  RamCache unused_;
  Cache disk_;
  std::optional<ScratchFolder> folder_;
  std::optional<ScratchFile> waiting_;
  std::vector<std::pair<std::string, Frame>> offers_;
  std::atomic<std::uint64_t> waiting_bytes_ = 0;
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
