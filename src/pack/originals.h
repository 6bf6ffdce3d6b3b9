// The files that go into a pack.
#pragma once

#include <sys/stat.h>

#include "base/file.h"
#include "skimdex/pack.h"
#include "storage/store.h"

namespace skimdex {

struct Original {
  std::string name;
  std::string path;
};

/// Sorted by name. What cannot be packed is a fault, and two files with one name are an error.
std::vector<Original> find_originals(const std::vector<std::string>& paths, const Store& store,
                                     std::vector<PackFault>& faults, const RunOptions& run);

/// Throws ErrorCode::kSourceChanged if the file cannot be read, or changes meanwhile.
class OriginalReader {
 public:
  explicit OriginalReader(const std::string& path);

  [[nodiscard]] const struct stat& status() const { return status_; }
  [[nodiscard]] std::uint64_t left() const { return left_; }
  /// Fills `piece` with exactly so many bytes.
  void read(std::uint64_t size, std::string& piece);
  /// Also of the file that now has its path.
  void require_unchanged() const;

 private:
  const std::string& path_;
  Descriptor file_;
  struct stat status_{};
  std::uint64_t left_ = 0;
};

}  // namespace skimdex
