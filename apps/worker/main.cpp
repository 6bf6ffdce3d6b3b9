// skimdex-worker: runs the tasks that need ROOT, one at a time, for the process that started it.
// Its arguments are libraries to load.
#include <malloc.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <thread>

#include "base/waiting.h"
#include "execute/dask_worker.h"
#include "execute/fill_work.h"
#include "rootio/run_task.h"
#include "tasks/channel.h"

namespace skimdex {
namespace {

constexpr int kIdleMilliseconds = 2000;

/// Ends the process when its parent has gone, however that died, and takes the parent's unfinished output along.
class ParentWatchdog {
 public:
  void note_scratch_of(const Task& task) {
    const std::scoped_lock lock(mutex_);
    if (const auto* fetch = std::get_if<FetchTask>(&task)) scratch_ = std::filesystem::path(fetch->batch).parent_path();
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
    pollfd parent{kWorkerSocket, POLLRDHUP};
    while (::poll(&parent, 1, -1) <= 0) {
    }
    leave();
  }

 private:
  std::mutex mutex_;
  std::filesystem::path scratch_;
};

WorkerMessage::News outcome_of(TaskRunner& runner, const Assignment& assignment) {
  try {
    Reply reply = runner.run(assignment);
    if (const auto* read = std::get_if<ReadTask>(&assignment.task); read != nullptr && !read->fill_work.empty())
      return Reply(ReadReply{.sums = fill_from_columns(*read, std::get<ReadReply>(reply))});
    return reply;
  } catch (const Error& error) {
    return TaskError{error.code(), error.what()};
  } catch (const std::exception& error) {
    return TaskError{ErrorCode::kFailed, error.what()};
  }
}

[[noreturn]] void serve(const std::vector<std::string>& libraries) {
  // The parent decides what an interrupt means.
  std::signal(SIGINT, SIG_IGN);
  ParentWatchdog watchdog;
  std::thread([&] { watchdog.watch(); }).detach();
  // Large buffers come and go for each file, and the kernel would clear each anew.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  start_root();
  std::signal(SIGXFSZ, SIG_IGN);

  using Clock = std::chrono::steady_clock;
  Clock::time_point last_sent;
  Progress progress;
  std::string task_id;
  const auto send = [&](WorkerMessage::News news) {
    if (!send_message(kWorkerSocket, encode(WorkerMessage{task_id, std::move(news)}))) watchdog.leave();
    last_sent = Clock::now();
  };
  const auto beat = [&] {
    if (Clock::now() - last_sent > std::chrono::milliseconds(250)) send(progress);
  };
  const ScopedWaitCallback alive(beat);
  DaskWorker dask_worker;
  TaskRunner runner(
      beat, [&](std::uint64_t item) { send(progress = {item}); },
      [&](const DatasetTask& task) { return dask_worker.run(task); });
  try {
    for (const std::string& library : libraries) load_library(library);
  } catch (const Error& error) {
    send(TaskError{error.code(), error.what()});
    watchdog.leave();
  }
  send(progress);
  while (const std::optional<std::string> bytes = receive_message(kWorkerSocket)) {
    const auto assignment = decode<Assignment>(*bytes);
    watchdog.note_scratch_of(assignment.task);
    task_id = assignment.id;
    progress = {};
    send(outcome_of(runner, assignment));
    if (pollfd parent{kWorkerSocket, POLLIN}; ::poll(&parent, 1, kIdleMilliseconds) == 0) dask_worker.close();
  }
  watchdog.leave();
}

}  // namespace
}  // namespace skimdex

int main(int argc, char** argv) try {
  if (::isatty(STDERR_FILENO) != 0) {
    skimdex::start_root();
    std::fputs("skimdex-worker: ROOT loads. This program is started by skimdex.\n", stderr);
    return 2;
  }
  skimdex::serve({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
