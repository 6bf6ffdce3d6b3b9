#pragma once

#include <chrono>
#include <functional>

#include "base/fail.h"

namespace skimdex {

/// No connection came about, so the server's other files are out of reach too.
struct ServerDown : Error {
  explicit ServerDown(const std::string& message) : Error(ErrorCode::kUnreachable, message) {}
};

/// How long a storage server may stay silent.
std::chrono::seconds storage_patience();

/// How many files on the grid one command reads at once.
unsigned most_open_files();

/// Runs `attempt` again, after growing pauses, while it throws ErrorCode::kUnreachable. A server that has just been
/// given up is not waited for again, since it may hold thousands of files.
void with_retries(std::string_view server, const std::function<void()>& attempt);

/// The one message for refused credentials. `advice` says where they come from.
[[noreturn]] void fail_denied(std::string_view server, std::string_view cause, std::string_view advice);

}  // namespace skimdex
