#pragma once

#include "base/fail.h"
#include "skimdex/run_options.h"

namespace skimdex::inline base {

template <typename... Args>
void notify(const RunOptions& run, fmt::format_string<Args...> format, Args&&... args) {
  if (run.on_notice) run.on_notice(fmt::format(format, std::forward<Args>(args)...));
}

inline void report_progress(const RunOptions& run, std::string_view stage, std::uint64_t done, std::uint64_t total) {
  if (run.on_progress) run.on_progress(stage, done, total);
}

inline void throw_if_cancelled(const RunOptions& run) {
  if (run.cancel != nullptr && run.cancel->load(std::memory_order_relaxed)) fail(ErrorCode::kCancelled, "interrupted");
}

}  // namespace skimdex::inline base
