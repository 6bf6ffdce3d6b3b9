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
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + time;
  for (run_wait_callbacks(); Clock::now() < end; run_wait_callbacks())
    std::this_thread::sleep_until(std::min(end, Clock::now() + std::chrono::milliseconds(50)));
}

void pause_with_jitter(std::chrono::milliseconds time) {
  std::random_device random;
  pause_for(time + std::chrono::milliseconds(random() % (time.count() / 2 + 1)));
}

}  // namespace skimdex::inline base
