#include "net/block_cache.h"

#include "base/checksum.h"

namespace skimdex::net {
namespace {

constexpr std::uint64_t kRecentBytes = 64 << 20;
constexpr std::uint64_t kMaxBlocksAtOnce = 64;

std::uint64_t key_in_ram(const std::string& file, std::uint64_t block) { return checksum(file + encode(block)); }

}  // namespace

BlockCache::State::State(const CacheOptions& options) : run{.cache = options}, disk(run) { run.cache.ram_bytes = 0; }

cache::RamCache::Bytes BlockCache::State::keep_in_ram(const std::string& file, std::uint64_t block, std::string bytes) {
  auto kept = std::make_shared<const std::string>(std::move(bytes));
  recent.offer(key_in_ram(file, block), static_cast<double>(++uses), kept, kRecentBytes);
  return kept;
}

cache::RamCache::Bytes BlockCache::find(const std::string& file, std::uint64_t block) {
  State& self = state();
  cache::RamCache::Bytes found = self.recent.find(key_in_ram(file, block), static_cast<double>(++self.uses));
  if (found) return found;
  const std::scoped_lock lock(self.mutex);
  self.disk.find(file, {{block, block + 1}}, std::nullopt,
                 [&](const std::string& bytes, const EntryRanges&) { found = self.keep_in_ram(file, block, bytes); });
  return found;
}

cache::RamCache::Bytes BlockCache::keep(const std::string& file, std::uint64_t block, std::string bytes) {
  State& self = state();
  cache::RamCache::Bytes kept = self.keep_in_ram(file, block, std::move(bytes));
  const std::scoped_lock lock(self.mutex);
  if (self.waiting_bytes >= std::min(kMaxWaitingBytes, self.disk.limit_bytes())) return kept;
  if (!self.waiting)
    self.waiting.emplace(self.folder.emplace(std::filesystem::temp_directory_path()).path() / "blocks");
  self.offers.push_back({file, {self.waiting->add(*kept), {{block, block + 1}}}});
  self.waiting_bytes += kept->size();
  return kept;
}

void BlockCache::flush() {
  State& self = state();
  const std::scoped_lock lock(self.mutex);
  for (auto& [file, frame] : std::exchange(self.offers, {})) self.disk.offer(file, std::move(frame), std::nullopt);
  self.disk.flush();
  self.waiting.reset();
  self.folder.reset();
  self.waiting_bytes = 0;
}

CachedFile::CachedFile(const std::string& address, std::unique_ptr<RemoteFile> file, std::shared_ptr<BlockCache> cache)
    : file_(std::move(file)),
      cache_(std::move(cache)),
      key_(cache::cache_key(address, file_->stamp(), "/remote blocks")) {}

cache::RamCache::Bytes CachedFile::fetch(std::uint64_t first, std::uint64_t needed) {
  constexpr std::uint64_t kBlockBytes = BlockCache::kBlockBytes;
  if (first != streak_.end) streak_ = {first, first};
  // Reading ahead by half of the sequential run wastes at most a third of the fetched blocks.
  const std::uint64_t max_blocks = std::min(kMaxBlocksAtOnce, std::max(needed, (streak_.end - streak_.begin) / 2));
  std::uint64_t end = first + 1;
  while (end < first + max_blocks && end * kBlockBytes < stamp().size_bytes && !cache_->find(key_, end)) ++end;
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
    cache::RamCache::Bytes block = cache_->find(key_, number);
    if (!block) block = fetch(number, (offset + bytes.size() - 1) / kBlockBytes - number + 1);
    if (block->size() != std::min(kBlockBytes, stamp().size_bytes - number * kBlockBytes))
      fail(ErrorCode::kDamaged, "a cached block has the wrong size; run `skimdex cache clear`");
    const std::size_t copied = block->copy(bytes.data(), bytes.size(), offset % kBlockBytes);
    offset += copied;
    bytes = bytes.subspan(copied);
  }
}

}  // namespace skimdex::net
