#include "cache/warm_chunks.h"

#include <atomic>

#include "base/checksum.h"

namespace skimdex::cache {
namespace {

constexpr std::uint64_t kMaxWarmChunkBytes = kMaxWarmBytes / 16;

}  // namespace

struct SharedChunks::File {
  ScratchFolder folder{std::filesystem::temp_directory_path()};
  ScratchFile chunks{folder.path() / "shared.cells"};
  std::mutex mutex;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Slice> slices;
  std::atomic<bool> is_closed = false;
};

std::shared_ptr<SharedChunks::File> SharedChunks::current() {
  const std::scoped_lock lock(mutex_);
  // A cleaner of temporary files may have deleted the file.
  if (!file_ || file_->is_closed || !std::filesystem::exists(file_->chunks.path())) file_ = std::make_shared<File>();
  return file_;
}

std::optional<Slice> SharedChunks::add(File& file, std::string_view chunk) {
  if (chunk.size() > kMaxWarmChunkBytes) return std::nullopt;
  const std::pair key(checksum(chunk), chunk.size());
  const std::scoped_lock lock(file.mutex);
  if (const auto known = file.slices.find(key); known != file.slices.end()) return known->second;
  if (file.is_closed) return std::nullopt;
  try {
    const Slice slice = file.chunks.add(chunk);
    file.is_closed = slice.offset + slice.size >= kMaxWarmBytes;
    return file.slices[key] = slice;
  } catch (const Error&) {
    file.is_closed = true;
    return std::nullopt;
  }
}

std::shared_ptr<IndexedChunk> DecompressedChunks::open(const Slice& slice) {
  const std::pair key(slice.checksum, slice.size);
  std::unique_lock lock(mutex_);
  if (const auto known = chunks_.find(key); known != chunks_.end()) return known->second;
  lock.unlock();
  auto chunk = std::make_shared<IndexedChunk>(decompress_chunk(slice.read()));
  std::uint64_t bytes = chunk->chunk().classes.size() + bytes_of(chunk->chunk().entries).size();
  // This also computes every column's starts(), so that threads which share the chunk never modify it.
  for (const RawColumn& column : chunk->chunk().columns)
    bytes += sizeof column + column.bytes.size() + 2 * bytes_of(chunk->starts(column)).size();
  if (bytes > kMaxWarmChunkBytes) return chunk;
  lock.lock();
  if (bytes_ + bytes > kMaxWarmBytes) {
    chunks_.clear();
    bytes_ = 0;
  }
  bytes_ += bytes;
  return chunks_[key] = std::move(chunk);
}

}  // namespace skimdex::cache
