#pragma once

#include <chrono>
#include <functional>

#include "base/fail.h"

namespace skimdex::net {

/// Thrown when a server accepts no connection, or stays silent. Unless it answers a probe, all its files are affected.
struct ServerDown : Error {
  ServerDown(std::string_view at, const std::string& message, std::function<bool()> probe = nullptr)
      : Error(ErrorCode::kUnreachable, message), server(at), answers(std::move(probe)) {}

  /// The server that failed. After a redirect, this is not the one that was asked first.
  std::string server;
  /// An optional probe, which sends a request that needs no file, and returns whether any answer came.
  std::function<bool()> answers;
};

/// Thrown when a server asks for the next try to wait for at least `pause`.
struct ServerBusy : Error {
  ServerBusy(const std::string& message, std::chrono::seconds asked)
      : Error(ErrorCode::kUnreachable, message), pause(asked) {}

  std::chrono::seconds pause;
};

/// Returns how long a storage server may stay silent (SKIMDEX_STORAGE_TIMEOUT).
std::chrono::seconds storage_timeout();

/// Returns how long a storage server may ask a request to wait.
std::chrono::seconds longest_storage_wait();

/// Returns how many files on the grid one command may read at once (SKIMDEX_OPEN_FILES).
unsigned max_open_files();

/// Runs `attempt` again, after growing pauses, while it throws ErrorCode::kUnreachable. A server that has just been
/// given up is not waited for again, since it may hold thousands of files.
void with_retries(std::string_view server, const std::function<void()>& attempt);

/// Throws if `server` was recently given up for its silence. Call it before following a redirect there.
void require_not_given_up(std::string_view server);

/// Throws ErrorCode::kDenied for refused credentials. `advice` tells the user where they come from.
[[noreturn]] void fail_denied(std::string_view server, std::string_view cause, std::string_view advice);

}  // namespace skimdex::net
