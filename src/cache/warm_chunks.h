// What a server and its workers keep between skims, so that hot chunks are neither copied nor decompressed again.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "cache/raw_chunk.h"

namespace skimdex::cache {

/// SharedChunks and DecompressedChunks each start empty again when they reach this size.
inline constexpr std::uint64_t kMaxWarmBytes = 64 << 20;

/// One scratch file that holds the cached chunks of many skims, each only once. Thread-safe.
class SharedChunks {
 public:
  struct File;

  /// Returns the file to add chunks to. Its slices stay valid as long as the returned pointer is held.
  std::shared_ptr<File> current();
  /// Adds `chunk` unless `file` has it already, and returns its slice. Returns nullopt if there is no room.
  static std::optional<Slice> add(File& file, std::string_view chunk);

 private:
  std::mutex mutex_;
  std::shared_ptr<File> file_;
};

/// A cache of decompressed chunks. It is thread-safe, and so are the chunks that it returns.
class DecompressedChunks {
 public:
  std::shared_ptr<IndexedChunk> open(const Slice& slice);

 private:
  std::mutex mutex_;
  /// The chunks, keyed by the checksum and size of their compressed bytes.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<IndexedChunk>> chunks_;
  std::uint64_t bytes_ = 0;
};

}  // namespace skimdex::cache
