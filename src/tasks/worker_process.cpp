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

#include "base/environment.h"
#include "base/fail.h"
#include "base/installed.h"
#include "tasks/channel.h"

namespace skimdex::tasks {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

Variables environment_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

WorkerProcess::WorkerProcess(std::vector<std::string> command, const Variables& variables,
                             std::chrono::milliseconds timeout) {
  const std::string& path = command[0];
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_errno("start", path);
  socket_ = Descriptor(ends[0]);
  const Descriptor paired(ends[1]);
  // Move the worker's end above the descriptors that the child is given, in case this process has closed some of those.
  const Descriptor far_end(::fcntl(paired.number(), F_DUPFD_CLOEXEC, kWorkerSocket + 1));
  const timeval limit{timeout.count() / 1000, timeout.count() % 1000 * 1000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) ::setsockopt(socket(), SOL_SOCKET, option, &limit, sizeof limit);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, far_end.number(), kWorkerSocket);
  for (int stream = 0; stream < 3; ++stream)
    ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  const int error =
      ::posix_spawn(&id_, path.c_str(), &actions, nullptr, pointers_to(command).data(), pointers_to(entries).data());
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_errno("start", path);
}

WorkerProcess::~WorkerProcess() {
  kill();
  while (is_own() && ::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void WorkerProcess::kill() const {
  if (is_own()) ::kill(id_, SIGKILL);
}

std::string WorkerProcess::reap() {
  kill();
  int status = 0;
  while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
}

std::unique_ptr<WorkerProcess> start_python(std::vector<std::string> arguments) {
  namespace fs = std::filesystem;
  const fs::path programs = fs::path(installed_file("bin/skimdex-worker")).parent_path();
  std::error_code ignored;
  std::string python = env_variable("SKIMDEX_PYTHON");
  if (python.empty())
    python = fs::exists(programs / "python3", ignored) ? (programs / "python3").native() : SKIMDEX_PYTHON;
  Variables variables = environment_variables();
  std::string& search_path = variables["PYTHONPATH"];
  search_path =
      (programs.parent_path() / SKIMDEX_PYTHON_FOLDER).native() + (search_path.empty() ? "" : ":" + search_path);
  // -P keeps scripts in the current folder from shadowing modules.
  arguments.insert(arguments.begin(), {python, "-P"});
  return std::make_unique<WorkerProcess>(std::move(arguments), variables, std::chrono::milliseconds(0));
}

}  // namespace skimdex::tasks
