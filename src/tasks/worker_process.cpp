#include "tasks/worker_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <vector>

#include "base/fail.h"
#include "tasks/channel.h"

namespace skimdex {
namespace {

/// The one beside this program, or else, for a program that only links the library, the one built with that.
std::string worker_path() {
  std::error_code error;
  const auto beside = std::filesystem::read_symlink("/proc/self/exe", error).parent_path() / "skimdex-worker";
  return std::filesystem::exists(beside, error) ? beside.native() : SKIMDEX_WORKER_PATH;
}

/// ROOT runs the compiler of its own environment as it starts, and another ROOT's settings would mislead it.
/// An experiment's libraries, though, need those of its own that they link.
std::vector<std::string> worker_environment(bool loads_libraries) {
  std::vector<std::string> variables{"PATH=" SKIMDEX_TOOLS_PATH ":/usr/bin:/bin"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    const std::string_view name = variable.substr(0, variable.find('='));
    if (name != "PATH" && name != "ROOTSYS" && (loads_libraries || name != "LD_LIBRARY_PATH"))
      variables.emplace_back(variable);
  }
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

WorkerProcess::WorkerProcess(std::chrono::milliseconds patience, std::vector<std::string> libraries) {
  std::string path = worker_path();
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("start", path);
  socket_ = Descriptor(ends[0]);
  const Descriptor paired(ends[1]);
  // Above the descriptors that the worker is given, whichever of those this process has closed.
  const Descriptor far_end(::fcntl(paired.number(), F_DUPFD_CLOEXEC, kWorkerSocket + 1));
  const timeval limit{patience.count() / 1000, patience.count() % 1000 * 1000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) ::setsockopt(socket(), SOL_SOCKET, option, &limit, sizeof limit);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, far_end.number(), kWorkerSocket);
  for (int stream = 0; stream < 3; ++stream)
    ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  std::vector<std::string> variables = worker_environment(!libraries.empty());
  libraries.insert(libraries.begin(), path);
  const int error = ::posix_spawn(&id_, path.c_str(), &actions, nullptr, pointers_to(libraries).data(),
                                  pointers_to(variables).data());
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_errno("start", path);
}

WorkerProcess::~WorkerProcess() {
  kill();
  while (id_ > 0 && ::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void WorkerProcess::kill() const {
  if (id_ > 0) ::kill(id_, SIGKILL);
}

std::string WorkerProcess::reap() {
  kill();
  int status = 0;
  while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace skimdex
