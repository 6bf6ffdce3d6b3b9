// What a server and its workers keep between skims, so that hot chunks are neither copied nor unpacked again.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "cache/cells.h"

namespace skimdex {

/// Each of the two starts afresh when it has this much.
inline constexpr std::uint64_t kMostWarmBytes = 64 << 20;

/// One scratch file with the cached chunks of many skims, each once. Thread-safe.
class SharedChunks {
 public:
  struct File;

  /// Slices in it last as long as the result.
  std::shared_ptr<File> current();
  /// Nothing if `file` has no room for it.
  static std::optional<Slice> add(File& file, std::string_view chunk);

 private:
  std::mutex mutex_;
  std::shared_ptr<File> file_;
};

/// Thread-safe, as are the chunks that it gives.
class UnpackedChunks {
 public:
  std::shared_ptr<OpenChunk> open(const Slice& slice);

 private:
  std::mutex mutex_;
  /// By checksum and size.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<OpenChunk>> chunks_;
  std::uint64_t bytes_ = 0;
};

}  // namespace skimdex
