#pragma once

#include <functional>

#include "base/scratch_file.h"

namespace skimdex::inline base {

/// Sorts any number of byte strings in bounded memory. What does not fit goes to the folder for temporary files.
class ExternalSort {
 public:
  explicit ExternalSort(std::size_t memory_bytes = 64 << 20) : memory_bytes_(memory_bytes) {}

  void add(std::string_view record);
  /// Passes all records to `visitor` in bytewise order, and empties the sorter. Calls run_wait_callbacks() regularly.
  void drain(const std::function<void(std::string_view)>& visitor);

 private:
  struct Run {
    std::string path;
    std::uint64_t blocks = 0;
  };
  class RunReader;

  /// Returns the records in memory, sorted. The views are valid until the next add().
  [[nodiscard]] std::vector<std::string_view> sorted() const;
  void spill();

  std::size_t memory_bytes_;
  /// The records in memory, each preceded by its size as a varint.
  std::string held_;
  std::size_t held_records_ = 0;
  std::optional<ScratchFolder> scratch_;
  std::vector<Run> runs_;
};

}  // namespace skimdex::inline base
