// Each message starts with the eight-byte number of a bundle. A message to the bridge ends there to withdraw the
// bundle. Or it goes on with words of eight bytes: the fields of GraphPlace, with the number of inputs before those,
// and then with the serialized jobs. A message from the bridge goes on with a BridgeMessage letter and its payload.
#include "tasks/dask_cluster.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/environment.h"
#include "base/installed.h"
#include "base/report.h"
#include "net/retry.h"
#include "tasks/channel.h"

namespace skimdex::tasks {
namespace {

constexpr std::string_view kRunningBridge = "bridge:";

constexpr std::chrono::milliseconds kBundleTime{300};
constexpr std::size_t kMaxJobsInBundle = 1024;
constexpr std::size_t kMaxBundleGrowth = 4;

enum class BridgeMessage : char { kThreads = 'T', kResult = 'R', kHeld = 'H', kLoss = 'L', kFailure = 'F' };

std::string head_of_message(std::uint64_t id, const GraphPlace& place) {
  std::vector<std::uint64_t> words{id, place.affinity, place.name, place.outputs, place.inputs.size()};
  for (const GraphPlace::Input& input : place.inputs) words.insert(words.end(), {input.name, input.output});
  return std::string(bytes_of(words));
}

bool reads_grid(std::span<const std::shared_ptr<Job>> bundle) {
  return std::ranges::any_of(bundle, [](const std::shared_ptr<Job>& job) { return job->reads_grid; });
}

}  // namespace

DaskCluster::DaskCluster(const RunOptions& run) : scheduler_(run.scheduler) {
  scheduler_.starts_with(kRunningBridge) ? join_bridge(scheduler_.substr(kRunningBridge.size()))
                                         : void(process_ = start_python({"-m", "skimdex._dask", scheduler_}));
  for (pollfd bridge{socket(), POLLIN}; ::poll(&bridge, 1, 100) <= 0;) throw_if_cancelled(run);
  receive();
}

void DaskCluster::join_bridge(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  socket_ = Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (::connect(socket(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) fail_errno("reach", path);
}

void DaskCluster::submit(std::shared_ptr<Job> job) {
  if (!job->is_brief) {
    ready_.push_back({std::move(job)});
  } else {
    open_.push_back(std::move(job));
    if (open_.size() < jobs_in_bundle_) return;
    ready_.push_back(std::exchange(open_, {}));
  }
  send_ready();
}

void DaskCluster::flush() {
  if (open_.empty() || running_.size() + ready_.size() > 2 * threads_) return;
  // The last jobs are divided, so that the workers finish together.
  const std::size_t idle = threads_ - std::min(threads_, running_.size());
  resubmit(open_, (open_.size() + idle) / (idle + 1));
  open_.clear();
  send_ready();
}

void DaskCluster::resubmit(std::span<const std::shared_ptr<Job>> jobs, std::size_t size) {
  while (!jobs.empty()) {
    const std::span<const std::shared_ptr<Job>> last = jobs.last(std::min(size, jobs.size()));
    ready_.emplace_front(last.begin(), last.end());
    jobs = jobs.first(jobs.size() - last.size());
  }
}

void DaskCluster::send_ready() {
  const auto has_room_on_grid = [&] {
    const std::size_t open = std::ranges::count_if(running_, [](const auto& sent) { return reads_grid(sent.second); });
    return open < net::max_open_files();
  };
  for (; !ready_.empty() && (!reads_grid(ready_.front()) || has_room_on_grid()); ready_.pop_front()) {
    const Bundle& bundle = running_[++last_id_] = std::move(ready_.front());
    const GraphPlace& place = bundle[0]->place;
    outputs_held_ += place.outputs - place.inputs.size();
    // A failed send is ignored, since the next poll of the socket shows that the bridge has gone.
    std::ignore = send_message(socket(), head_of_message(last_id_, place) + serialize_jobs(bundle, environment_));
  }
}

void DaskCluster::cancel(const std::set<const Job*>& jobs) {
  const auto is_cancelled = [&](const std::shared_ptr<Job>& job) { return jobs.contains(job.get()); };
  std::erase_if(open_, is_cancelled);
  std::erase_if(ready_, [&](const Bundle& bundle) { return std::ranges::all_of(bundle, is_cancelled); });
  std::erase_if(running_, [&](const auto& sent) {
    if (!std::ranges::all_of(sent.second, is_cancelled)) return false;
    std::ignore = send_message(socket(), bytes_of(std::array{sent.first}));
    return true;
  });
}

void DaskCluster::take_result(std::string_view result, const Bundle& bundle) {
  const BundleProgress progress = apply_result(result, bundle);
  if (bundle[0]->is_brief) {
    const std::size_t fitting =
        progress.jobs_done * kBundleTime / std::max(progress.time, std::chrono::microseconds(1));
    const std::size_t most = std::max(kMaxBundleGrowth * progress.jobs_done, jobs_in_bundle_);
    jobs_in_bundle_ = std::clamp<std::size_t>(std::min(fitting, most), 1, kMaxJobsInBundle);
  }
  // A worker hands back the jobs that it did not reach in time.
  resubmit(std::span(bundle).subspan(progress.jobs_done), std::min(progress.jobs_done, jobs_in_bundle_));
}

void DaskCluster::receive() {
  const std::optional<std::string> message = receive_message(socket());
  if (!message && has_answered_) fail(ErrorCode::kFailed, "the link to the Dask scheduler has ended");
  if (!message) {
    fail(ErrorCode::kFailed,
         "Dask's client does not start; it needs a Python with the packages skimdex and distributed, which "
         "SKIMDEX_PYTHON may name");
  }
  has_answered_ = true;
  Cursor in(*message);
  const auto id = in.fixed<std::uint64_t>();
  const auto kind = static_cast<BridgeMessage>(in.take(sizeof(BridgeMessage))[0]);
  const std::string_view rest = in.rest();
  if (kind == BridgeMessage::kFailure) fail(ErrorCode::kFailed, "{}", rest);
  if (kind == BridgeMessage::kThreads) threads_ = id;
  if (kind == BridgeMessage::kThreads || !running_.contains(id)) return;

  const Bundle bundle = std::move(running_.extract(id).mapped());
  if (kind == BridgeMessage::kResult) {
    take_result(rest, bundle);
  } else if (kind == BridgeMessage::kHeld) {
    bundle[0]->outcome = Reply(DatasetReply());
  } else if (bundle.size() > 1) {
    // Each runs alone, which shows whether one of them kills its workers.
    resubmit(bundle, 1);
  } else {
    bundle[0]->outcome = Job::Loss{std::string(rest)};
  }
  for (const std::shared_ptr<Job>& job : bundle) {
    if (!std::holds_alternative<Job::Loss>(job->outcome) || --job->attempts_left == 0) continue;
    job->outcome = {};
    resubmit({&job, 1}, 1);
  }
  send_ready();
}

}  // namespace skimdex::tasks
