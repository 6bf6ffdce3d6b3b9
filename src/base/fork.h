#pragma once

#include <shared_mutex>

namespace skimdex {

/// While the result is held, fork() in another thread waits. A child would inherit the locks that a library holds at
/// that moment, and no thread to release them.
[[nodiscard]] std::shared_lock<std::shared_mutex> hold_off_fork();

}  // namespace skimdex
