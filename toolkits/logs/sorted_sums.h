#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>

#include "base/scratch_file.h"
#include "logs/log_query.h"

namespace skimdex::logs {

/// Sums counts by key, and spills sorted runs to TMPDIR when they outgrow a memory limit. Not thread-safe.
class SortedSums {
 public:
  void add(KeyedCounts&& counts);
  /// Calls `visitor` once for each key, in sorted order.
  void finish(const std::function<void(const KeyedCount&)>& visitor);

 private:
  KeyedCounts take_sorted();
  void spill();

  absl::flat_hash_map<std::string, LogCount> held_;
  std::size_t held_bytes_ = 0;
  std::optional<ScratchFolder> folder_;
  std::vector<RecordReader> runs_;
};

}  // namespace skimdex::logs
