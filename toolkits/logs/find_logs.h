#pragma once

#include "logs/log_work.h"

namespace skimdex::logs {

struct FoundLogs {
  /// The file names are indexed by LogRange::file.
  std::vector<std::string> names;
  /// Each batch has enough work for one task.
  std::vector<std::vector<LogRange>> batches;
  OpenPacks packs;
  std::vector<PackFault> faults;
};

/// Finds the logs in files, folders, globs, packs, patterns in packs, or "-". A file named twice counts once.
FoundLogs find_logs(const std::vector<std::string>& inputs, const RunOptions& run);

}  // namespace skimdex::logs
