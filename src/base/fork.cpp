#include "base/fork.h"

#include <pthread.h>

#include <memory>

namespace skimdex {

std::shared_lock<std::shared_mutex> hold_off_fork() {
  static std::shared_mutex gate;
  // The child makes the mutex anew, since its thread has another id than the one that locked it.
  [[maybe_unused]] static const int kRegistered =
      ::pthread_atfork([] { gate.lock(); }, [] { gate.unlock(); }, [] { std::construct_at(&gate); });
  return std::shared_lock(gate);
}

}  // namespace skimdex
