#pragma once

#include <chrono>
#include <functional>

#include "base/fail.h"

namespace skimdex {

/// A server took no connection, or stayed silent. Unless it answers otherwise, its other files are out of reach too.
struct ServerDown : Error {
  ServerDown(std::string_view at, const std::string& message, std::function<bool()> probe = nullptr)
      : Error(ErrorCode::kUnreachable, message), server(at), answers(std::move(probe)) {}

  /// After a redirect, this is not the server that was asked first.
  std::string server;
  /// If set, it asks the server something that needs no file, and says whether any answer came.
  std::function<bool()> answers;
};

/// A server wants the next try no sooner than after `pause`.
struct ServerBusy : Error {
  ServerBusy(const std::string& message, std::chrono::seconds asked)
      : Error(ErrorCode::kUnreachable, message), pause(asked) {}

  std::chrono::seconds pause;
};

/// How long a storage server may stay silent.
std::chrono::seconds storage_patience();

/// How long a storage server may ask a request to wait.
std::chrono::seconds longest_storage_wait();

/// How many files on the grid one command reads at once.
unsigned most_open_files();

/// Runs `attempt` again, after growing pauses, while it throws ErrorCode::kUnreachable. A server that has just been
/// given up is not waited for again, since it may hold thousands of files.
void with_retries(std::string_view server, const std::function<void()>& attempt);

/// For an attempt that is redirected to `server`. Throws if that has just been given up for its silence.
void require_not_given_up(std::string_view server);

/// The one message for refused credentials. `advice` says where they come from.
[[noreturn]] void fail_denied(std::string_view server, std::string_view cause, std::string_view advice);

}  // namespace skimdex
