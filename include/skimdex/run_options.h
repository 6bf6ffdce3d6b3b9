#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "skimdex/cache.h"

namespace skimdex {

/// Options that every operation accepts. The callbacks are never called concurrently.
struct RunOptions {
  /// The maximum number of threads, and of worker processes. 0 means one for each core.
  unsigned threads = 0;
  /// Receives warnings, and choices made for the user. By default they go to stderr; null drops them.
  std::function<void(std::string_view message)> on_notice = [](std::string_view message) {
    std::fputs(("skimdex: " + std::string(message) + "\n").c_str(), stderr);
  };
  /// Receives the progress of long work, in files.
  std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)> on_progress;
  /// When this turns true, the operation discards unfinished output and throws ErrorCode::kCancelled.
  const std::atomic<bool>* cancel = nullptr;
  CacheOptions cache;
  /// Shared libraries with an experiment's dictionaries, for workers to load.
  std::vector<std::string> libraries;
  /// The address of a Dask scheduler, or the path of its scheduler file. Its workers then read the files and the index.
  std::string scheduler;
};

}  // namespace skimdex
