// Finds and reads the originals, which are the local files that are being added to a pack.
#pragma once

#include <sys/stat.h>

#include "base/file.h"
#include "skimdex/pack.h"
#include "storage/store.h"

namespace skimdex::pack {

struct Original {
  std::string name;
  std::string path;
};

/// Lists the files under `paths`, sorted by name. Unpackable files go to `faults`. Throws if two files share a name.
std::vector<Original> find_originals(const std::vector<std::string>& paths, const storage::Store& store,
                                     std::vector<PackFault>& faults, const RunOptions& run);

/// Reads an original in order. Throws ErrorCode::kSourceChanged if the file cannot be read, or changes meanwhile.
class OriginalReader {
 public:
  explicit OriginalReader(const std::string& path);

  [[nodiscard]] const struct stat& status() const { return status_; }
  [[nodiscard]] std::uint64_t bytes_left() const { return bytes_left_; }
  /// Reads exactly `size` bytes into `piece`.
  void read(std::uint64_t size, std::string& piece);
  /// Throws if the file has changed since it was opened, or another file now has its path. Call it after the last read.
  void require_unchanged() const;

 private:
  const std::string& path_;
  Descriptor file_;
  struct stat status_{};
  std::uint64_t bytes_left_ = 0;
};

}  // namespace skimdex::pack
