#include "tasks/worker_pool.h"

#include <poll.h>
#include <sched.h>

#include <charconv>

#include "base/report.h"
#include "tasks/channel.h"

namespace skimdex {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kMoment{100};
/// Loading ROOT from a cold network disk can take long, and says nothing about any file.
constexpr milliseconds kStartPatience = std::chrono::minutes(5);

/// How long a worker may go without progress.
milliseconds patience() {
  const char* setting = std::getenv("SKIMDEX_WORKER_TIMEOUT");
  const std::string_view text = setting != nullptr ? setting : "60";
  unsigned seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || seconds == 0) {
    fail(ErrorCode::kBadRequest, "SKIMDEX_WORKER_TIMEOUT is '{}', and must be a whole number of seconds", text);
  }
  return std::chrono::seconds(seconds);
}

}  // namespace

WorkerReserve::~WorkerReserve() {
  for (const Worker& worker : idle_) worker.process.kill();
}

WorkerPool::~WorkerPool() {
  if (reserve_ != nullptr && !workers_.empty()) {
    workers_.remove_if([](const Worker& worker) { return worker.job != nullptr; });
    const std::scoped_lock lock(reserve_->mutex_);
    std::list<Worker>& idle = reserve_->idle_;
    idle.splice(idle.begin(), workers_);
    while (idle.size() > std::max(capacity(), reserve_->most_.load()))
      workers_.splice(workers_.end(), idle, std::prev(idle.end()));
  }
  for (const Worker& worker : workers_) worker.process.kill();
}

void WorkerPool::take_from_reserve(std::size_t wanted) {
  const std::scoped_lock lock(reserve_->mutex_);
  std::list<Worker>& idle = reserve_->idle_;
  while (workers_.size() < wanted && !idle.empty()) {
    pollfd end{idle.front().process.socket(), POLLRDHUP};
    const bool is_fit = idle.front().libraries == run_.libraries && ::poll(&end, 1, 0) <= 0;
    is_fit ? workers_.splice(workers_.end(), idle, idle.begin()) : idle.pop_front();
  }
}

std::size_t WorkerPool::capacity() const {
  if (run_.threads != 0) return run_.threads;
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void WorkerPool::warm_up(std::size_t tasks) {
  const std::size_t wanted = std::min(tasks, capacity());
  if (workers_.size() >= wanted) return;
  if (before_first_use_) std::exchange(before_first_use_, nullptr)();
  if (reserve_ != nullptr) take_from_reserve(wanted);
  while (workers_.size() < wanted) workers_.emplace_back(patience(), run_.libraries);
}

void WorkerPool::withdraw(const std::shared_ptr<Job>& job) {
  std::erase(waiting_, job);
  workers_.remove_if([&](const Worker& worker) { return worker.job == job; });
}

void WorkerPool::hand_out() {
  if (waiting_.empty()) return;
  warm_up(waiting_.size() +
          std::ranges::count_if(workers_, [](const Worker& worker) { return worker.job != nullptr; }));
  for (Worker& worker : workers_) {
    if (waiting_.empty() || !worker.has_started || worker.job) continue;
    worker.job = std::move(waiting_.front());
    waiting_.pop_front();
    worker.job->item = 0;
    worker.silence = {};
    // The next look at its socket then finds it gone.
    if (!send_message(worker.process.socket(), worker.job->task)) worker.process.kill();
  }
}

bool WorkerPool::receive(Worker& worker) {
  const std::optional<std::string> bytes = receive_message(worker.process.socket());
  if (!bytes) return false;
  auto message = decode<WorkerMessage>(*bytes);
  if (const auto* refusal = std::get_if<TaskError>(&message); refusal != nullptr && !worker.has_started) {
    workers_.clear();
    throw Error(refusal->code, refusal->message);
  }
  worker.has_started = true;
  worker.silence = {};
  if (!worker.job) return true;
  if (const auto* progress = std::get_if<Progress>(&message)) {
    worker.job->item = progress->item;
  } else if (auto* reply = std::get_if<Reply>(&message)) {
    std::exchange(worker.job, nullptr)->outcome = std::move(*reply);
  } else {
    std::exchange(worker.job, nullptr)->outcome = std::move(std::get<TaskError>(message));
  }
  return true;
}

void WorkerPool::lose(std::list<Worker>::iterator worker, bool hung) {
  const std::string ending = worker->process.reap();
  const std::string cause = hung ? fmt::format("made no progress for {} s", worker->silence.count() / 1000)
                                 : fmt::format("crashed ({})", ending);
  const bool has_started = worker->has_started;
  const std::shared_ptr<Job> job = std::move(worker->job);
  workers_.erase(worker);
  throw_if_cancelled(run_);
  if (!has_started) fail(ErrorCode::kFailed, "skimdex-worker {} before it was ready; run it by hand to see why", cause);
  if (!job) return;
  if (--job->attempts_left > 0) {
    waiting_.push_front(job);
  } else {
    job->outcome = Job::Loss{"the worker that read it " + cause};
  }
}

void WorkerPool::advance(bool wait) {
  throw_if_cancelled(run_);
  hand_out();
  std::vector<pollfd> sockets;
  sockets.reserve(workers_.size());
  for (const Worker& worker : workers_) sockets.push_back({worker.process.socket(), POLLIN});
  const auto start = std::chrono::steady_clock::now();
  ::poll(sockets.data(), sockets.size(), wait ? kMoment.count() : 0);
  // Only time spent listening counts, so neither a slow caller nor a suspended job makes workers look hung.
  const auto listened = std::min(kMoment, std::chrono::round<milliseconds>(std::chrono::steady_clock::now() - start));
  auto next = workers_.begin();
  for (const pollfd& socket : sockets) {
    const auto worker = next++;
    if (socket.revents != 0) {
      if (!receive(*worker)) lose(worker, false);
    } else if (worker->job || !worker->has_started) {
      worker->silence += listened;
      if (worker->silence >= (worker->has_started ? patience() : kStartPatience)) lose(worker, true);
    }
  }
  hand_out();
}

}  // namespace skimdex
