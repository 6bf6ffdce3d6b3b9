#include "tasks/worker_pool.h"

#include <poll.h>
#include <sched.h>

#include "base/environment.h"
#include "base/installed.h"
#include "base/report.h"
#include "net/retry.h"
#include "tasks/channel.h"

namespace skimdex {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kMoment{100};
/// Loading ROOT from a cold network disk can take long, and says nothing about any file.
constexpr milliseconds kStartPatience = std::chrono::minutes(5);

/// How long a worker may go without progress.
milliseconds patience() { return std::chrono::seconds(setting("SKIMDEX_WORKER_TIMEOUT", 60, 1'000'000)); }

/// Another ROOT's settings would mislead a worker's. An experiment's libraries, though, need those that they link.
Launch launch_for(const std::vector<std::string>& libraries, Variables variables) {
  variables.merge(own_variables());
  std::erase_if(variables, [](const auto& entry) { return entry.second.empty(); });
  variables.erase("ROOTSYS");
  if (libraries.empty()) variables.erase("LD_LIBRARY_PATH");
  Launch launch{libraries, std::move(variables)};
  launch.command.insert(launch.command.begin(), installed_file("bin/skimdex-worker"));
  return launch;
}

bool has_hung_up(int socket) {
  pollfd end{socket, POLLRDHUP};
  return ::poll(&end, 1, 0) > 0;
}

}  // namespace

WorkerReserve::~WorkerReserve() {
  for (const Worker& worker : idle_) worker.process.kill();
}

std::unique_lock<std::mutex> WorkerReserve::lock() {
  std::unique_lock held(mutex_);
  if (const pid_t self = ::getpid(); std::exchange(owner_, self) != self) {
    idle_.clear();
    farm_.reset();
  }
  return held;
}

WorkerPool::WorkerPool(RunOptions run, WorkerReserve* reserve, std::function<void()> before_first_use)
    : run_(std::move(run)), reserve_(reserve), before_first_use_(std::move(before_first_use)) {
  if (run_.scheduler.empty()) return;
  if (reserve_ != nullptr) {
    const std::unique_lock lock = reserve_->lock();
    farm_ = std::move(reserve_->farm_);
  }
  if (!farm_ || farm_->scheduler() != run_.scheduler || has_hung_up(farm_->socket()))
    farm_ = std::make_unique<Farm>(run_);
  hear_farm();
}

WorkerPool::~WorkerPool() {
  if (reserve_ != nullptr && farm_ && farm_->jobs().empty()) {
    const std::unique_lock lock = reserve_->lock();
    reserve_->farm_ = std::move(farm_);
  }
  if (reserve_ != nullptr && !workers_.empty()) {
    workers_.remove_if([](const Worker& worker) { return worker.job != nullptr; });
    const std::unique_lock lock = reserve_->lock();
    std::list<Worker>& idle = reserve_->idle_;
    idle.splice(idle.begin(), workers_);
    while (idle.size() > std::max(local_capacity(), reserve_->most_.load()))
      workers_.splice(workers_.end(), idle, std::prev(idle.end()));
  }
  for (const Worker& worker : workers_) worker.process.kill();
}

void WorkerPool::take_from_reserve(std::size_t wanted) {
  const std::unique_lock lock = reserve_->lock();
  std::list<Worker>& idle = reserve_->idle_;
  while (workers_.size() < wanted && !idle.empty()) {
    const bool is_fit = *idle.front().launch == *launch_ && !has_hung_up(idle.front().process.socket());
    is_fit ? workers_.splice(workers_.end(), idle, idle.begin()) : idle.pop_front();
  }
}

std::size_t WorkerPool::capacity() const {
  return farm_ ? std::max<std::size_t>(farm_->threads(), 1) : local_capacity();
}

std::size_t WorkerPool::local_capacity() const {
  if (run_.threads != 0) return run_.threads;
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void WorkerPool::warm_up(std::size_t tasks) {
  if (!farm_) start_workers(tasks);
}

void WorkerPool::start_workers(std::size_t wanted) {
  wanted = std::min(wanted, local_capacity());
  if (workers_.size() >= wanted) return;
  if (before_first_use_) std::exchange(before_first_use_, nullptr)();
  if (!launch_) launch_ = std::make_shared<const Launch>(launch_for(run_.libraries, added_variables_));
  if (reserve_ != nullptr) take_from_reserve(wanted);
  while (workers_.size() < wanted) workers_.emplace_back(patience(), launch_);
}

void WorkerPool::withdraw(const std::shared_ptr<Job>& job) {
  std::erase(waiting_, job);
  if (farm_) farm_->withdraw(job);
  workers_.remove_if([&](const Worker& worker) { return worker.job == job; });
}

std::shared_ptr<Job> WorkerPool::take_waiting(bool for_farm) {
  const auto has_room_on_grid = [&] {
    std::size_t open = std::ranges::count_if(workers_, [](const Worker& at) { return at.job && at.job->reads_grid; });
    if (farm_) open += std::ranges::count_if(farm_->jobs(), [](const auto& at) { return at.second->reads_grid; });
    return open < most_open_files();
  };
  const auto next = std::ranges::find(waiting_, for_farm, [&](const auto& job) { return farm_ && job->is_portable; });
  if (next == waiting_.end() || ((*next)->reads_grid && !has_room_on_grid())) return nullptr;
  std::shared_ptr<Job> job = std::move(*next);
  waiting_.erase(next);
  return job;
}

void WorkerPool::hear_farm() {
  for (pollfd bridge{farm_->socket(), POLLIN}; ::poll(&bridge, 1, 0) > 0;) {
    const std::shared_ptr<Job> job = farm_->receive();
    if (!job || !std::holds_alternative<Job::Loss>(job->outcome) || --job->attempts_left == 0) continue;
    job->outcome = {};
    waiting_.push_front(job);
  }
  if (farm_->threads() == 0 && !farm_->jobs().empty() && !std::exchange(has_told_of_waiting_, true))
    notify(run_, "waiting for the Dask cluster to get workers");
}

void WorkerPool::hand_out() {
  while (std::shared_ptr<Job> job = farm_ ? take_waiting(true) : nullptr) {
    // The user may renew a token or a proxy while a run goes on.
    if (const auto now = std::chrono::steady_clock::now(); now >= next_outfit_) {
      farm_->equip(Outfit::of(run_));
      next_outfit_ = now + std::chrono::seconds(10);
    }
    farm_->submit(std::move(job));
  }
  const std::size_t for_here =
      std::ranges::count_if(waiting_, [&](const auto& job) { return !farm_ || !job->is_portable; });
  if (for_here == 0) return;
  start_workers(for_here + std::ranges::count_if(workers_, [](const Worker& worker) { return worker.job != nullptr; }));
  for (Worker& worker : workers_) {
    if (!worker.has_started || worker.job) continue;
    worker.job = take_waiting(false);
    if (!worker.job) return;
    worker.job->item = 0;
    worker.silence = {};
    // The next look at its socket then finds it gone.
    if (!send_message(worker.process.socket(), worker.job->assignment)) worker.process.kill();
  }
}

bool WorkerPool::receive(Worker& worker) {
  const std::optional<std::string> bytes = receive_message(worker.process.socket());
  if (!bytes) return false;
  auto [task_id, message] = decode<WorkerMessage>(*bytes);
  // Only one that also serves another process could answer another task, and it is of no more use.
  if (worker.job && task_id != worker.job->id) return false;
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
  sockets.reserve(workers_.size() + 1);
  for (const Worker& worker : workers_) sockets.push_back({worker.process.socket(), POLLIN});
  if (farm_) sockets.push_back({farm_->socket(), POLLIN});
  const auto start = std::chrono::steady_clock::now();
  ::poll(sockets.data(), sockets.size(), wait ? kMoment.count() : 0);
  // Only time spent listening counts, so neither a slow caller nor a suspended job makes workers look hung.
  const auto listened = std::min(kMoment, std::chrono::round<milliseconds>(std::chrono::steady_clock::now() - start));
  auto next = workers_.begin();
  for (const pollfd& socket : std::span(sockets).first(workers_.size())) {
    const auto worker = next++;
    if (socket.revents != 0) {
      if (!receive(*worker)) lose(worker, false);
    } else if (worker->job || !worker->has_started) {
      worker->silence += listened;
      if (worker->silence >= (worker->has_started ? patience() : kStartPatience)) lose(worker, true);
    }
  }
  if (farm_) hear_farm();
  hand_out();
}

}  // namespace skimdex
