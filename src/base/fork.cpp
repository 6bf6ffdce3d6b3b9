#include "base/fork.h"

#include <pthread.h>

#include <memory>

namespace skimdex::inline base {

std::shared_lock<std::shared_mutex> hold_off_fork() {
  static std::shared_mutex gate;
  // The child constructs a new mutex, since its thread has a different id from the thread that locked the old one.
  [[maybe_unused]] static const int kRegistered =
      ::pthread_atfork([] { gate.lock(); }, [] { gate.unlock(); }, [] { std::construct_at(&gate); });
  return std::shared_lock(gate);
}

}  // namespace skimdex::inline base
