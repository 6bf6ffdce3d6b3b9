#include "tasks/worker_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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

WorkerProcess::WorkerProcess(std::vector<std::string> command, const Variables& variables) {
  const std::string& path = command[0];
  auto [own, paired] = socket_pair({}, path);
  socket_ = std::move(own);
  // Move the worker's end above the descriptors that the child is given, in case this process has closed some of those.
  const Descriptor far_end(::fcntl(paired.number(), F_DUPFD_CLOEXEC, kWorkerSocket + 1));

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
  if (id_ > 0 && is_started_here()) reap();
}

std::string WorkerProcess::reap() {
  ::kill(id_, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(id_, &status, 0));
  id_ = 0;
  return describe_ending(status);
}

std::string describe_ending(int status) {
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
  return std::make_unique<WorkerProcess>(std::move(arguments), variables);
}

}  // namespace skimdex::tasks
