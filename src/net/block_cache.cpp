#include "net/block_cache.h"

#include "base/checksum.h"

namespace skimdex {
namespace {

constexpr std::uint64_t kRecentBytes = 64 << 20;
constexpr std::uint64_t kMostBlocksAtOnce = 64;

std::uint64_t key_in_ram(const std::string& file, std::uint64_t block) { return checksum(file + encode(block)); }

}  // namespace

BlockCache::State::State(const CacheOptions& options) : run{.cache = options}, disk(run, unused) {
  run.cache.ram_bytes = 0;
}

RamCache::Bytes BlockCache::State::keep_in_ram(const std::string& file, std::uint64_t block, std::string bytes) {
  auto kept = std::make_shared<const std::string>(std::move(bytes));
  recent.offer(key_in_ram(file, block), static_cast<double>(++uses), kept, kRecentBytes);
  return kept;
}

RamCache::Bytes BlockCache::find(const std::string& file, std::uint64_t block) {
  State& own = state();
  RamCache::Bytes found = own.recent.find(key_in_ram(file, block), static_cast<double>(++own.uses));
  if (found) return found;
  const std::scoped_lock lock(own.mutex);
  own.disk.find(file, {{block, block + 1}}, std::nullopt,
                [&](const std::string& bytes, const EntryRanges&) { found = own.keep_in_ram(file, block, bytes); });
  return found;
}

RamCache::Bytes BlockCache::keep(const std::string& file, std::uint64_t block, std::string bytes) {
  State& own = state();
  RamCache::Bytes kept = own.keep_in_ram(file, block, std::move(bytes));
  const std::scoped_lock lock(own.mutex);
  if (own.waiting_bytes >= std::min(kMostWaitingBytes, own.disk.limit_bytes())) return kept;
  if (!own.waiting) own.waiting.emplace(own.folder.emplace(std::filesystem::temp_directory_path()).path() / "blocks");
  own.offers.push_back({file, {own.waiting->add(*kept), {{block, block + 1}}}});
  own.waiting_bytes += kept->size();
  return kept;
}

void BlockCache::flush() {
  State& own = state();
  const std::scoped_lock lock(own.mutex);
  for (auto& [file, frame] : std::exchange(own.offers, {})) own.disk.offer(file, std::move(frame), std::nullopt);
  own.disk.flush();
  own.waiting.reset();
  own.folder.reset();
  own.waiting_bytes = 0;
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
