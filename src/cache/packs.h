#pragma once

#include <map>

#include "base/file.h"

namespace skimdex {

struct PackPlace {
  std::uint64_t pack = 0;
  std::uint64_t offset = 0;
};

/// The large files that hold the cache's events. Make one under the catalog's write lock, and drop it with that.
class Packs {
 public:
  Packs(std::filesystem::path folder, std::uint64_t pack_bytes);

  static std::string path_of(const std::filesystem::path& folder, std::uint64_t pack);

  /// By number. They include what evicted pieces and killed writers left.
  [[nodiscard]] const std::map<std::uint64_t, std::uint64_t>& sizes() const { return sizes_; }
  [[nodiscard]] std::uint64_t total_bytes() const;

  /// To the newest pack, or to a new one if that is full or is `avoided`.
  PackPlace append(std::string_view bytes, std::uint64_t avoided = 0);
  void remove(std::uint64_t pack);

 private:
  std::filesystem::path folder_;
  std::uint64_t pack_bytes_;
  std::map<std::uint64_t, std::uint64_t> sizes_;
};

}  // namespace skimdex
