#pragma once

#include <map>

#include "base/file.h"

namespace skimdex::cache {

/// Columns are used where they lie, by kernels that need this.
inline constexpr std::uint64_t kPieceAlignment = 64;

struct SegmentLocation {
  std::uint64_t file = 0;
  std::uint64_t offset = 0;
};

/// The large append-only files that hold the cache's pieces. Use an instance only under the catalog's write lock.
class SegmentFiles {
 public:
  SegmentFiles(std::filesystem::path folder, std::uint64_t max_file_bytes);

  static std::string path_of(const std::filesystem::path& folder, std::uint64_t number);

  /// Returns each file's size by its number. The sizes include what evicted pieces and killed writers left.
  [[nodiscard]] const std::map<std::uint64_t, std::uint64_t>& sizes() const { return sizes_; }
  [[nodiscard]] std::uint64_t total_bytes() const;

  /// Appends to the newest file, or to a new one if the newest is full or has the number `avoided`. The bytes start at
  /// a multiple of kPieceAlignment.
  SegmentLocation append(std::string_view bytes, std::uint64_t avoided = 0);
  /// Moves a file of the same file system here, and returns its number.
  std::uint64_t adopt(const std::string& path);
  void remove(std::uint64_t number);

 private:
  std::filesystem::path folder_;
  std::uint64_t max_file_bytes_;
  std::map<std::uint64_t, std::uint64_t> sizes_;
};

}  // namespace skimdex::cache
