// skimdex-worker: starts ROOT, and forks workers for the process that started it. Each worker runs the tasks that need
// ROOT, one at a time. The arguments are libraries to load.
#include <malloc.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <mutex>
#include <thread>

#include "base/waiting.h"
#include "execute/fill_work.h"
#include "rootio/run_task.h"
#include "tasks/channel.h"
#include "tasks/fork_server.h"
#include "worker/dask_worker.h"

namespace skimdex {
namespace {

constexpr int kIdleMilliseconds = 2000;
constexpr std::chrono::milliseconds kBeatInterval{250};

/// Ends the process when its parent has died in any way, and deletes the parent's unfinished output.
class ParentWatchdog {
 public:
  void note_scratch_of(const tasks::Task& task) {
    const std::scoped_lock lock(mutex_);
    if (const auto* fetch = std::get_if<tasks::FetchTask>(&task))
      scratch_ = std::filesystem::path(fetch->batch).parent_path();
    if (const auto* stripes = std::get_if<tasks::StripeTask>(&task)) scratch_ = stripes->drafts.folder;
    std::visit(
        [&](const auto& held) {
          if constexpr (requires { held.folder; }) scratch_ = held.folder;
        },
        task);
  }

  [[noreturn]] void leave() {
    const std::scoped_lock lock(mutex_);
    std::error_code ignored;
    if (scratch_.filename().native().starts_with(".skimdex-")) std::filesystem::remove_all(scratch_, ignored);
    ::_exit(0);
  }

  [[noreturn]] void watch() {
    pollfd parent{tasks::kWorkerSocket, POLLRDHUP};
    while (::poll(&parent, 1, -1) <= 0) {
    }
    leave();
  }

 private:
  std::mutex mutex_;
  std::filesystem::path scratch_;
};

tasks::WorkerMessage::News outcome_of(rootio::TaskRunner& runner, execute::FillWorker& filler,
                                      const tasks::Assignment& assignment) {
  try {
    tasks::Reply reply = runner.run(assignment);
    if (const auto* read = std::get_if<tasks::ReadTask>(&assignment.task); read != nullptr && !read->fill_work.empty())
      return tasks::Reply(
          tasks::ReadReply{.sums = filler.fill(*read, std::get<tasks::ReadReply>(reply), assignment.cache)});
    return reply;
  } catch (const Error& error) {
    return tasks::TaskError{error.code(), error.what()};
  } catch (const std::exception& error) {
    return tasks::TaskError{ErrorCode::kFailed, error.what()};
  }
}

[[noreturn]] void serve(const std::vector<std::string>& libraries) {
  // The parent decides what an interrupt means.
  std::signal(SIGINT, SIG_IGN);
  // Keep freed memory: large buffers are allocated for each file, and the kernel would zero each one again.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  rootio::start_root();
  std::signal(SIGXFSZ, SIG_IGN);
  rootio::prepare_for_reading();
  tasks::serve_forks();
  ParentWatchdog watchdog;
  std::thread([&] { watchdog.watch(); }).detach();

  using Clock = std::chrono::steady_clock;
  Clock::time_point last_sent;
  tasks::Progress progress;
  std::string task_id;
  const auto send = [&](tasks::WorkerMessage::News news) {
    if (!tasks::send_message(tasks::kWorkerSocket, encode(tasks::WorkerMessage{task_id, std::move(news)})))
      watchdog.leave();
    last_sent = Clock::now();
  };
  const auto beat = [&] {
    if (Clock::now() - last_sent > kBeatInterval) send(progress);
  };
  const ScopedWaitCallback alive(beat);
  DaskWorker dask_worker(libraries);
  // A share is not judged by its own progress. Its pool watches the worker that reads its files.
  const auto work_on_share = [&](const tasks::DatasetTask& task) {
    auto reply = std::async(std::launch::async, [&] { return dask_worker.run(task); });
    while (reply.wait_for(kBeatInterval) != std::future_status::ready) send(progress);
    return reply.get();
  };
  execute::FillWorker filler;
  rootio::TaskRunner runner(beat, [&](std::uint64_t item) { send(progress = {item}); }, work_on_share);
  try {
    for (const std::string& library : libraries) rootio::load_library(library);
  } catch (const Error& error) {
    send(tasks::TaskError{error.code(), error.what()});
    watchdog.leave();
  }
  send(progress);
  while (const std::optional<std::string> bytes = tasks::receive_message(tasks::kWorkerSocket)) {
    const auto assignment = decode<tasks::Assignment>(*bytes);
    watchdog.note_scratch_of(assignment.task);
    task_id = assignment.id;
    progress = {};
    send(outcome_of(runner, filler, assignment));
    if (pollfd parent{tasks::kWorkerSocket, POLLIN}; ::poll(&parent, 1, kIdleMilliseconds) == 0) runner.release_joins();
  }
  watchdog.leave();
}

}  // namespace
}  // namespace skimdex

int main(int argc, char** argv) try {
  if (::isatty(STDERR_FILENO) != 0) {
    skimdex::rootio::start_root();
    std::fputs("skimdex-worker: ROOT loads. This program is started by skimdex.\n", stderr);
    return 2;
  }
  skimdex::serve({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
