#include "base/waiting.h"

#include <random>
#include <thread>

#include "base/report.h"

namespace skimdex {
namespace {

thread_local const WhileWaiting* innermost = nullptr;

}  // namespace

WhileWaiting::WhileWaiting(std::function<void()> call)
    : call_(std::move(call)), outer_(std::exchange(innermost, this)) {}

WhileWaiting::WhileWaiting(const RunOptions& run) : WhileWaiting([&run] { throw_if_cancelled(run); }) {}

WhileWaiting::~WhileWaiting() { innermost = outer_; }

void keep_waiting() {
  for (const WhileWaiting* waiter = innermost; waiter != nullptr; waiter = waiter->outer_) waiter->call_();
}

void pause_for(std::chrono::milliseconds time) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + time;
  for (keep_waiting(); Clock::now() < end; keep_waiting())
    std::this_thread::sleep_until(std::min(end, Clock::now() + std::chrono::milliseconds(50)));
}

void pause_for_at_least(std::chrono::milliseconds time) {
  std::random_device random;
  pause_for(time + std::chrono::milliseconds(random() % (time.count() / 2 + 1)));
}

}  // namespace skimdex
