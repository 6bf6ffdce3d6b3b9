#pragma once

#include <functional>

#include "skimdex/run_options.h"

namespace skimdex::tasks {

std::size_t thread_count(const RunOptions& run);

/// Calls `work` with each index below `count`, in any order. Work that ends within microseconds wakes no thread.
void parallel_for_each(std::size_t count, const RunOptions& run, const std::function<void(std::size_t)>& work);

/// Like parallel_for_each(), but for work that opens a remote file, and so mostly waits.
void parallel_for_each_remote(std::size_t count, const RunOptions& run, const std::function<void(std::size_t)>& work);

/// Calls `work` with each index below `count`: in turn for local files, and then at once for those on servers.
void for_each_source(std::size_t count, const std::function<const std::string&(std::size_t)>& address_of,
                     const RunOptions& run, const std::function<void(std::size_t)>& work);

}  // namespace skimdex::tasks
