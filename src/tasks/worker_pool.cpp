#include "tasks/worker_pool.h"

#include <poll.h>
#include <sched.h>

#include "base/environment.h"
#include "base/installed.h"
#include "base/report.h"
#include "net/retry.h"
#include "tasks/channel.h"

namespace skimdex::tasks {
namespace {

using std::chrono::milliseconds, std::chrono::steady_clock;

constexpr milliseconds kPollInterval{100};
/// This is high enough that one slow task does not idle other workers, and low enough to bound the replies in memory.
constexpr std::size_t kOutstandingForEachWorker = 4;
constexpr std::size_t kMaxOutstandingInBundles = 1 << 15;
/// Start-up has a longer timeout, since loading ROOT from a cold network disk can be slow.
constexpr milliseconds kStartTimeout = std::chrono::minutes(5);

/// Returns how long a worker may go without progress.
milliseconds progress_timeout() { return std::chrono::seconds(env_number("SKIMDEX_WORKER_TIMEOUT", 60, 1'000'000)); }

/// Drops the variables of other ROOT installations, but keeps LD_LIBRARY_PATH if an experiment's libraries need it.
LaunchOptions launch_options_for(const std::vector<std::string>& libraries, Variables variables) {
  variables.merge(environment_variables());
  std::erase_if(variables, [](const auto& entry) { return entry.second.empty(); });
  variables.erase("ROOTSYS");
  if (libraries.empty()) variables.erase("LD_LIBRARY_PATH");
  LaunchOptions launch{libraries, std::move(variables)};
  launch.command.insert(launch.command.begin(), installed_file("bin/skimdex-worker"));
  return launch;
}

}  // namespace

IdleWorkers::~IdleWorkers() {
  for (const Worker& worker : idle_) worker.process.kill();
}

std::unique_lock<std::mutex> IdleWorkers::lock() {
  std::unique_lock held(mutex_);
  if (const pid_t self = ::getpid(); std::exchange(owner_, self) != self) {
    idle_.clear();
    server_.reset();
    cluster_.reset();
  }
  return held;
}

WorkerPool::WorkerPool(RunOptions run, IdleWorkers* idle_workers, std::function<void()> before_first_use)
    : run_(std::move(run)), idle_workers_(idle_workers), before_first_use_(std::move(before_first_use)) {
  if (run_.scheduler.empty()) return;
  if (idle_workers_ != nullptr) {
    const std::unique_lock lock = idle_workers_->lock();
    cluster_ = std::move(idle_workers_->cluster_);
  }
  if (!cluster_ || cluster_->scheduler() != run_.scheduler || has_hung_up(cluster_->socket()))
    cluster_ = std::make_unique<DaskCluster>(run_);
  receive_from_cluster();
}

WorkerPool::~WorkerPool() {
  if (idle_workers_ != nullptr && cluster_ && !cluster_->has_jobs() && !cluster_->holds_outputs()) {
    const std::unique_lock lock = idle_workers_->lock();
    idle_workers_->cluster_ = std::move(cluster_);
  }
  if (idle_workers_ != nullptr && !workers_.empty()) {
    workers_.remove_if([](const Worker& worker) { return worker.job != nullptr; });
    const std::unique_lock lock = idle_workers_->lock();
    std::list<Worker>& idle = idle_workers_->idle_;
    idle.splice(idle.begin(), workers_);
    while (idle.size() > std::max(local_capacity(), idle_workers_->max_idle_.load()))
      workers_.splice(workers_.end(), idle, std::prev(idle.end()));
  }
  for (const Worker& worker : workers_) worker.process.kill();
}

void WorkerPool::find_fork_server() {
  LaunchOptions launch = launch_options_for(run_.libraries, added_variables_);
  if (idle_workers_ == nullptr) {
    server_ = std::make_shared<ForkServer>(std::move(launch));
    return;
  }
  const std::unique_lock lock = idle_workers_->lock();
  std::shared_ptr<ForkServer>& shared = idle_workers_->server_;
  if (!shared || shared->launch() != launch || !shared->is_usable())
    shared = std::make_shared<ForkServer>(std::move(launch));
  server_ = shared;
}

void WorkerPool::reuse_idle_workers(std::size_t wanted) {
  const std::unique_lock lock = idle_workers_->lock();
  std::list<Worker>& idle = idle_workers_->idle_;
  while (workers_.size() < wanted && !idle.empty()) {
    const bool is_reusable = idle.front().process.server() == server_ && !has_hung_up(idle.front().process.socket());
    is_reusable ? workers_.splice(workers_.end(), idle, idle.begin()) : idle.pop_front();
  }
}

std::size_t WorkerPool::capacity() const {
  return cluster_ ? std::max<std::size_t>(cluster_->threads(), 1) : local_capacity();
}

std::size_t WorkerPool::max_outstanding() const {
  const std::size_t tasks = kOutstandingForEachWorker * capacity();
  return cluster_ ? std::max(tasks, std::min(tasks * cluster_->jobs_in_bundle(), kMaxOutstandingInBundles)) : tasks;
}

std::size_t WorkerPool::local_capacity() const {
  if (run_.threads != 0) return run_.threads;
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void WorkerPool::warm_up(std::size_t tasks) {
  if (!cluster_) start_workers(tasks);
}

void WorkerPool::start_workers(std::size_t wanted) {
  wanted = std::min(wanted, local_capacity());
  if (workers_.size() >= wanted) return;
  if (before_first_use_) std::exchange(before_first_use_, nullptr)();
  if (!server_ || !server_->is_usable()) find_fork_server();
  if (idle_workers_ != nullptr) reuse_idle_workers(wanted);
  while (workers_.size() < wanted) workers_.emplace_back(server_, progress_timeout());
}

void WorkerPool::add(std::shared_ptr<Job> job) {
  job->has_shared_folder = shares_folder(job->folder);
  if (!cluster_ || !(job->is_portable || job->has_shared_folder)) return waiting_.push_back(std::move(job));
  // The user may renew a token or a proxy while a run goes on.
  if (const auto now = steady_clock::now(); now >= next_environment_refresh_) {
    cluster_->set_environment(WorkerEnvironment::of(run_));
    next_environment_refresh_ = now + std::chrono::seconds(10);
  }
  cluster_->submit(std::move(job));
}

void WorkerPool::cancel(const std::set<const Job*>& jobs) {
  std::erase_if(waiting_, [&](const std::shared_ptr<Job>& job) { return jobs.contains(job.get()); });
  if (cluster_) cluster_->cancel(jobs);
  workers_.remove_if([&](const Worker& worker) { return jobs.contains(worker.job.get()); });
}

std::shared_ptr<Job> WorkerPool::take_waiting() {
  const auto has_room_on_grid = [&] {
    const std::size_t open =
        std::ranges::count_if(workers_, [](const Worker& at) { return at.job && at.job->reads_grid; });
    return open < net::max_open_files();
  };
  if (waiting_.empty() || (waiting_.front()->reads_grid && !has_room_on_grid())) return nullptr;
  std::shared_ptr<Job> job = std::move(waiting_.front());
  waiting_.pop_front();
  return job;
}

void WorkerPool::receive_from_cluster() {
  for (pollfd bridge{cluster_->socket(), POLLIN}; ::poll(&bridge, 1, 0) > 0;) cluster_->receive();
  if (cluster_->threads() == 0 && cluster_->has_jobs() && !std::exchange(has_reported_waiting_, true))
    notify(run_, "waiting for the Dask cluster to get workers");
}

void WorkerPool::dispatch() {
  if (waiting_.empty()) return;
  start_workers(waiting_.size() +
                std::ranges::count_if(workers_, [](const Worker& worker) { return worker.job != nullptr; }));
  for (Worker& worker : workers_) {
    if (!worker.has_started || worker.job) continue;
    worker.job = take_waiting();
    if (!worker.job) return;
    worker.job->item = 0;
    worker.silent_for = {};
    // After the kill, the next poll finds the socket closed and handles the loss.
    if (!send_message(worker.process.socket(), worker.job->assignment)) worker.process.kill();
  }
}

bool WorkerPool::receive(Worker& worker) {
  const std::optional<std::string> bytes = receive_message(worker.process.socket());
  if (!bytes) return false;
  auto [task_id, message] = decode<WorkerMessage>(*bytes);
  // A reply to another task means that the worker also serves another process, so treat the worker as lost.
  if (worker.job && task_id != worker.job->id) return false;
  if (const auto* refusal = std::get_if<TaskError>(&message); refusal != nullptr && !worker.has_started) {
    workers_.clear();
    throw Error(refusal->code, refusal->message);
  }
  worker.has_started = true;
  worker.silent_for = {};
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

void WorkerPool::handle_loss(std::list<Worker>::iterator worker, bool hung) {
  const std::string ending = worker->process.reap();
  const std::string cause = hung ? fmt::format("made no progress for {} s", worker->silent_for.count() / 1000)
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
  dispatch();
  if (cluster_ && wait) cluster_->flush();
  std::vector<pollfd> sockets;
  sockets.reserve(workers_.size() + 1);
  for (const Worker& worker : workers_) sockets.push_back({worker.process.socket(), POLLIN});
  if (cluster_) sockets.push_back({cluster_->socket(), POLLIN});
  const auto start = steady_clock::now();
  ::poll(sockets.data(), sockets.size(), wait ? kPollInterval.count() : 0);
  // Only time spent in poll() counts, so neither a slow caller nor a suspended process makes workers look hung.
  const auto waited = std::min(kPollInterval, std::chrono::round<milliseconds>(steady_clock::now() - start));
  auto next = workers_.begin();
  for (const pollfd& socket : std::span(sockets).first(workers_.size())) {
    const auto worker = next++;
    if (socket.revents != 0) {
      if (!receive(*worker)) handle_loss(worker, false);
    } else if (worker->job || !worker->has_started) {
      worker->silent_for += waited;
      if (worker->silent_for >= (worker->has_started ? progress_timeout() : kStartTimeout)) handle_loss(worker, true);
    }
  }
  if (cluster_) receive_from_cluster();
  dispatch();
}

}  // namespace skimdex::tasks
