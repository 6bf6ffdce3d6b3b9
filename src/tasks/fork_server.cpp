#include "tasks/fork_server.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "tasks/channel.h"

namespace skimdex::tasks {
namespace {

using Kind = ForkRequest::Kind;

/// A request, and room for one descriptor beside it.
struct Envelope {
  explicit Envelope(ForkRequest& request) : content{&request, sizeof request} {}
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;

  iovec content;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &content, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

/// Returns false when the client has gone.
bool receive_request(ForkRequest& request, Descriptor& descriptor) {
  Envelope envelope(request);
  if (TEMP_FAILURE_RETRY(::recvmsg(kWorkerSocket, &envelope.header, MSG_WAITALL)) != sizeof request) return false;
  int number = -1;
  if (const cmsghdr* part = CMSG_FIRSTHDR(&envelope.header)) std::memcpy(&number, CMSG_DATA(part), sizeof number);
  descriptor = Descriptor(number);
  return true;
}

}  // namespace

ForkServer::ForkServer(LaunchOptions launch)
    : launch_(std::move(launch)), process_(launch_.command, launch_.variables) {}

bool ForkServer::is_usable() const { return process_.is_started_here() && !has_hung_up(process_.socket()); }

void ForkServer::send(ForkRequest request, int descriptor) {
  Envelope envelope(request);
  cmsghdr* part = CMSG_FIRSTHDR(&envelope.header);
  part->cmsg_len = CMSG_LEN(sizeof descriptor);
  part->cmsg_level = SOL_SOCKET;
  part->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(part), &descriptor, sizeof descriptor);
  if (descriptor < 0) envelope.header.msg_controllen = 0;
  // If the server has ended, its workers' sockets show that.
  TEMP_FAILURE_RETRY(::sendmsg(process_.socket(), &envelope.header, MSG_NOSIGNAL));
}

std::uint64_t ForkServer::fork(const Descriptor& socket) {
  const std::scoped_lock lock(mutex_);
  send({Kind::kFork, ++last_worker_}, socket.number());
  return last_worker_;
}

bool ForkServer::is_ready() {
  char greeting = 0;
  is_ready_ = is_ready_ || ::recv(process_.socket(), &greeting, 1, MSG_DONTWAIT) == 1;
  return is_ready_;
}

std::string ForkServer::reap(std::uint64_t worker) {
  const std::scoped_lock lock(mutex_);
  if (ending_.empty() && is_ready()) {
    send({Kind::kReap, worker});
    int status = 0;
    if (TEMP_FAILURE_RETRY(::recv(process_.socket(), &status, sizeof status, MSG_WAITALL)) == sizeof status)
      return describe_ending(status);
  }
  if (ending_.empty()) ending_ = process_.reap();
  return ending_;
}

void ForkServer::dismiss(std::uint64_t worker) {
  if (const std::scoped_lock lock(mutex_); !is_ready()) return send({Kind::kForget, worker});
  reap(worker);
}

ForkedWorker::ForkedWorker(std::shared_ptr<ForkServer> server, std::chrono::milliseconds timeout)
    : server_(std::move(server)) {
  auto [own, far] = socket_pair(timeout, server_->launch().command[0]);
  socket_ = std::move(own);
  number_ = server_->fork(far);
}

ForkedWorker::~ForkedWorker() {
  if (is_own()) server_->dismiss(number_);
}

void ForkedWorker::kill() const {
  if (is_own()) server_->send({Kind::kKill, number_});
}

std::string ForkedWorker::reap() { return server_->reap(std::exchange(number_, 0)); }

void serve_forks() {
  // The client may have been started with this signal ignored, and waitpid() would then give no status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t server = ::getpid();
  std::map<std::uint64_t, pid_t> workers;
  ::send(kWorkerSocket, "R", 1, MSG_NOSIGNAL);
  ForkRequest request;
  for (Descriptor socket; receive_request(request, socket); socket = Descriptor()) {
    if (request.kind == Kind::kFork) {
      const pid_t child = socket.number() < 0 ? -1 : ::fork();
      if (child > 0) workers[request.worker] = child;
      if (child != 0) continue;
      // Nobody could kill this worker once the server is gone.
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (::getppid() != server) ::_exit(1);
      ::dup2(socket.number(), kWorkerSocket);
      return;
    }
    int status = W_EXITCODE(1, 0);
    if (const auto worker = workers.find(request.worker); worker != workers.end()) {
      ::kill(worker->second, SIGKILL);
      if (request.kind == Kind::kKill) continue;
      TEMP_FAILURE_RETRY(::waitpid(worker->second, &status, 0));
      workers.erase(worker);
    }
    if (request.kind == Kind::kReap) ::send(kWorkerSocket, &status, sizeof status, MSG_NOSIGNAL);
  }
  // The workers see the client's end too, and first delete its unfinished output.
  while (TEMP_FAILURE_RETRY(::wait(nullptr)) > 0) {
  }
  ::_exit(0);
}

}  // namespace skimdex::tasks
