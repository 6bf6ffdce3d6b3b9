#pragma once

#include <memory>

#include "base/file.h"

namespace skimdex::inline base {

/// Bytes that stay valid as long as any copy of this struct.
struct SharedBytes {
  std::shared_ptr<const void> owner;
  std::string_view bytes;

  /// The range must lie inside.
  [[nodiscard]] SharedBytes part(std::uint64_t offset, std::uint64_t size) const {
    return {owner, bytes.substr(offset, size)};
  }
};

/// Maps a whole file. The mapping keeps the file open, and so keeps its locks.
SharedBytes map_file(const Descriptor& file, std::string_view path);
SharedBytes map_file(const std::string& path);

/// The copy starts at a multiple of 64 bytes, as a mapping does.
SharedBytes aligned_copy(std::string_view bytes);

}  // namespace skimdex::inline base
