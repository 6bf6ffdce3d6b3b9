#pragma once

#include <shared_mutex>

namespace skimdex::inline base {

/// Makes fork() in other threads wait while the returned lock is held. Hold it around calls into a library that takes
/// locks: a child would inherit those locked, with no thread to release them.
[[nodiscard]] std::shared_lock<std::shared_mutex> hold_off_fork();

}  // namespace skimdex::inline base
