#include "base/waiting.h"

#include <random>
#include <thread>

#include "base/report.h"

namespace skimdex::inline base {
namespace {

thread_local const ScopedWaitCallback* innermost = nullptr;

}  // namespace

ScopedWaitCallback::ScopedWaitCallback(std::function<void()> call)
    : call_(std::move(call)), outer_(std::exchange(innermost, this)) {}

ScopedWaitCallback::ScopedWaitCallback(const RunOptions& run)
    : ScopedWaitCallback([&run] { throw_if_cancelled(run); }) {}

ScopedWaitCallback::~ScopedWaitCallback() { innermost = outer_; }

void run_wait_callbacks() {
  for (const ScopedWaitCallback* waiter = innermost; waiter != nullptr; waiter = waiter->outer_) waiter->call_();
}

void pause_for(std::chrono::milliseconds time) {
  using std::chrono::steady_clock;
  const steady_clock::time_point end = steady_clock::now() + time;
  for (run_wait_callbacks(); steady_clock::now() < end; run_wait_callbacks())
    std::this_thread::sleep_until(std::min(end, steady_clock::now() + std::chrono::milliseconds(50)));
}

void pause_with_jitter(std::chrono::milliseconds time) {
  std::random_device random;
  pause_for(time + std::chrono::milliseconds(random() % (time.count() / 2 + 1)));
}

}  // namespace skimdex::inline base
