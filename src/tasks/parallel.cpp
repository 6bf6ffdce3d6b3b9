#include "tasks/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <chrono>
#include <future>

#include "base/waiting.h"
#include "net/address.h"
#include "net/retry.h"

namespace skimdex::tasks {
namespace {

bool can_use_tbb() {
#ifdef __SANITIZE_THREAD__
  // TSan cannot see the locks inside TBB's library.
  return false;
#else
  // A child of fork() has TBB's state, but none of its threads.
  static const pid_t kFirstUser = ::getpid();
  return kFirstUser == ::getpid();
#endif
}

void run_on_plain_threads(std::size_t first, std::size_t count, std::size_t max_threads, const RunOptions& run,
                          const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = first;
  const auto take_turns = [&] {
    const ScopedWaitCallback cancellable(run);
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> threads(std::min(count - first, max_threads));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, take_turns);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

std::size_t thread_count(const RunOptions& run) {
  const auto cores = static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
  return run.threads == 0 ? cores : std::min<std::size_t>(run.threads, cores);
}

void parallel_for_each(std::size_t count, const RunOptions& run, const std::function<void(std::size_t)>& work) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + std::chrono::microseconds(30);
  const auto checked_work = [&](std::size_t index) {
    const ScopedWaitCallback cancellable(run);
    run_wait_callbacks();
    work(index);
  };
  std::size_t first = 0;
  while (first < count && (run.threads == 1 || first + 1 == count || Clock::now() < deadline)) checked_work(first++);
  if (first == count) return;
  if (!can_use_tbb()) return run_on_plain_threads(first, count, thread_count(run), run, checked_work);
  const auto share = [&] { tbb::parallel_for(first, count, checked_work); };
  if (thread_count(run) == thread_count({})) return share();
  tbb::task_arena(static_cast<int>(thread_count(run))).execute(share);
}

void parallel_for_each_remote(std::size_t count, const RunOptions& run, const std::function<void(std::size_t)>& work) {
  constexpr unsigned kMaxRequestsAtOnce = 16;
  run_on_plain_threads(0, count, std::min<std::size_t>(kMaxRequestsAtOnce, net::max_open_files()), run, work);
}

void for_each_source(std::size_t count, const std::function<const std::string&(std::size_t)>& address_of,
                     const RunOptions& run, const std::function<void(std::size_t)>& work) {
  std::vector<std::size_t> on_servers;
  for (std::size_t i = 0; i < count; ++i) net::is_on_server(address_of(i)) ? on_servers.push_back(i) : work(i);
  parallel_for_each_remote(on_servers.size(), run, [&](std::size_t i) { work(on_servers[i]); });
}

}  // namespace skimdex::tasks
