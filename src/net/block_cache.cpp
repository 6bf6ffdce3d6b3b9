#include "net/block_cache.h"

#include "base/checksum.h"

namespace skimdex {
namespace {

constexpr std::uint64_t kRecentBytes = 64 << 20;
constexpr std::uint64_t kMostBlocksAtOnce = 64;

std::uint64_t key_in_ram(const std::string& file, std::uint64_t block) { return checksum(file + encode(block)); }

}  // namespace

BlockCache::BlockCache(const CacheOptions& options) : run_{.cache = options}, disk_(run_, unused_) {
  run_.cache.ram_bytes = 0;
}

RamCache::Bytes BlockCache::keep_in_ram(const std::string& file, std::uint64_t block, std::string bytes) {
  auto kept = std::make_shared<const std::string>(std::move(bytes));
  recent_.offer(key_in_ram(file, block), static_cast<double>(++uses_), kept, kRecentBytes);
  return kept;
}

RamCache::Bytes BlockCache::find(const std::string& file, std::uint64_t block) {
  RamCache::Bytes found = recent_.find(key_in_ram(file, block), static_cast<double>(++uses_));
  if (found) return found;
  const std::scoped_lock lock(mutex_);
  disk_.find(file, {{block, block + 1}}, std::nullopt,
             [&](const std::string& bytes, const EntryRanges&) { found = keep_in_ram(file, block, bytes); });
  return found;
}

RamCache::Bytes BlockCache::keep(const std::string& file, std::uint64_t block, std::string bytes) {
  RamCache::Bytes kept = keep_in_ram(file, block, std::move(bytes));
  const std::scoped_lock lock(mutex_);
  if (waiting_bytes_ >= std::min(kMostWaitingBytes, disk_.limit_bytes())) return kept;
  if (!waiting_) waiting_.emplace(folder_.emplace(std::filesystem::temp_directory_path()).path() / "blocks");
  offers_.push_back({file, {waiting_->add(*kept), {{block, block + 1}}}});
  waiting_bytes_ += kept->size();
  return kept;
}

void BlockCache::flush() {
  const std::scoped_lock lock(mutex_);
  for (auto& [file, frame] : std::exchange(offers_, {})) disk_.offer(file, std::move(frame), std::nullopt);
  disk_.flush();
  waiting_.reset();
  folder_.reset();
  waiting_bytes_ = 0;
}

CachedFile::CachedFile(const std::string& address, std::unique_ptr<RemoteFile> file, std::shared_ptr<BlockCache> cache)
    : file_(std::move(file)), cache_(std::move(cache)), key_(cache_key(address, file_->stamp(), "/remote blocks")) {}

RamCache::Bytes CachedFile::fetch(std::uint64_t first, std::uint64_t needed) {
  constexpr std::uint64_t kBlockBytes = BlockCache::kBlockBytes;
  if (first != streak_.end) streak_ = {first, first};
  // At most a third of what a streak fetches is then in vain.
  const std::uint64_t most = std::min(kMostBlocksAtOnce, std::max(needed, (streak_.end - streak_.begin) / 2));
  std::uint64_t end = first + 1;
  while (end < first + most && end * kBlockBytes < stamp().size_bytes && !cache_->find(key_, end)) ++end;
  const std::string bytes = file_->read({first * kBlockBytes, std::min(stamp().size_bytes, end * kBlockBytes)});
  streak_.end = end;
  for (std::uint64_t block = first + 1; block < end; ++block)
    cache_->keep(key_, block, bytes.substr((block - first) * kBlockBytes, kBlockBytes));
  return cache_->keep(key_, first, bytes.substr(0, kBlockBytes));
}

void CachedFile::read(std::uint64_t offset, std::span<char> bytes) {
  constexpr std::uint64_t kBlockBytes = BlockCache::kBlockBytes;
  while (!bytes.empty()) {
    const std::uint64_t number = offset / kBlockBytes;
    RamCache::Bytes block = cache_->find(key_, number);
    if (!block) block = fetch(number, (offset + bytes.size() - 1) / kBlockBytes - number + 1);
    if (block->size() != std::min(kBlockBytes, stamp().size_bytes - number * kBlockBytes))
      fail(ErrorCode::kDamaged, "a cached block has the wrong size; run `skimdex cache clear`");
    const std::size_t copied = block->copy(bytes.data(), bytes.size(), offset % kBlockBytes);
    offset += copied;
    bytes = bytes.subspan(copied);
  }
}

}  // namespace skimdex
