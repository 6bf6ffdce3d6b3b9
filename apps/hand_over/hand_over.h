// See skimdex/other_programs.h.
#pragma once

#include <unistd.h>

#include <filesystem>

#include "base/fail.h"
#include "skimdex/other_programs.h"

namespace skimdex::cli {

/// Replaces this process by `program`, with the same command line.
[[noreturn]] inline void hand_over(const Session& session, const char* program) {
  const std::string path = std::filesystem::read_symlink("/proc/self/exe").parent_path() / program;
  ::execv(path.c_str(), session.common.arguments);
  fail_errno("start", path);
}

}  // namespace skimdex::cli
