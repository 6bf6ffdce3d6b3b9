// Each message starts with an eight-byte job number. A message to the bridge goes on with eight bytes of Job::affinity
// and the serialized job, or ends there to cancel the job. A message from the bridge goes on with a BridgeMessage
// letter and its payload.
#include "tasks/dask_cluster.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/environment.h"
#include "base/installed.h"
#include "base/report.h"
#include "tasks/channel.h"

namespace skimdex::tasks {
namespace {

constexpr std::string_view kRunningBridge = "bridge:";

enum class BridgeMessage : char { kThreads = 'T', kResult = 'R', kLoss = 'L', kFailure = 'F' };

std::string message_for(std::uint64_t id, std::string_view payload) {
  return std::string(reinterpret_cast<const char*>(&id), sizeof id).append(payload);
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
  // A failed send is ignored, since the next poll of the socket shows that the bridge has gone.
  std::ignore =
      send_message(socket(), message_for(++last_id_, message_for(job->affinity, serialize_job(*job, environment_))));
  jobs_[last_id_] = std::move(job);
}

void DaskCluster::cancel(const std::shared_ptr<Job>& job) {
  const auto found = std::ranges::find_if(jobs_, [&](const auto& entry) { return entry.second == job; });
  if (found != jobs_.end()) std::ignore = send_message(socket(), message_for(jobs_.extract(found).key(), {}));
}

std::shared_ptr<Job> DaskCluster::receive() {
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
  if (kind == BridgeMessage::kThreads || !jobs_.contains(id)) return nullptr;
  std::shared_ptr<Job> job = std::move(jobs_.extract(id).mapped());
  if (kind == BridgeMessage::kResult) {
    apply_result(rest, *job);
  } else {
    job->outcome = Job::Loss{std::string(rest)};
  }
  return job;
}

}  // namespace skimdex::tasks
