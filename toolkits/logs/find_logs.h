#pragma once

#include "logs/log_work.h"

namespace skimdex {

struct FoundLogs {
  /// By the shares' `file`.
  std::vector<std::string> names;
  /// Each is worth a task.
  std::vector<std::vector<LogShare>> batches;
  OpenPacks packs;
  std::vector<PackFault> faults;
};

/// An input is a file, a folder, a glob, a pack or a pattern in one, or "-". A file that is named twice counts once.
FoundLogs find_logs(const std::vector<std::string>& inputs, const RunOptions& run);

}  // namespace skimdex
