#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

namespace skimdex::net {

/// A `T` that each process makes for itself on first use. A forked child neither uses nor destroys its parent's, whose
/// sockets and files it shares, and whose locks may be held by threads that it does not have. Thread-safe.
template <typename T>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (Owned* const owned = owned_; is_own(owned)) delete owned;
  }

  /// Returns this process's instance. The first call constructs it from `arguments`.
  template <typename... Arguments>
  T& get(const Arguments&... arguments) const {
    Owned* known = owned_;
    if (is_own(known)) return known->value;
    std::unique_ptr<Owned> fresh(new Owned{::getpid(), known, T(arguments...)});
    return owned_.compare_exchange_strong(known, fresh.get()) ? fresh.release()->value : known->value;
  }

 private:
  struct Owned {
    pid_t process;
    /// Keeps the parent's instance reachable, so that it is not reported as a leak.
    const Owned* inherited;
    T value;
  };

  static bool is_own(const Owned* owned) { return owned != nullptr && owned->process == ::getpid(); }

  mutable std::atomic<Owned*> owned_ = nullptr;
};

}  // namespace skimdex::net
