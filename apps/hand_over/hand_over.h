// The server, pipelines and toolkits need libraries that would slow the start of every other command. So each program
// hands the commands that it does not link over to the one that does.
#pragma once

#include <unistd.h>

#include <filesystem>

#include "base/fail.h"
#include "commands.h"

namespace skimdex::cli {

[[noreturn]] inline void hand_over(const Request& request, const char* program) {
  const std::string path = std::filesystem::read_symlink("/proc/self/exe").parent_path() / program;
  ::execv(path.c_str(), request.arguments);
  fail_errno("start", path);
}

}  // namespace skimdex::cli
