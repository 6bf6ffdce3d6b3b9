#include "rules/sender.h"

#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/environment.h"
#include "base/file.h"
#include "base/waiting.h"

namespace skimdex::rules {
namespace {

constexpr std::chrono::seconds kWebhookTimeout{10};
constexpr std::chrono::seconds kProgramTimeout{60};

/// Makes this thread's waits throw `code` once `timeout` has passed.
ScopedWaitCallback deadline_after(std::chrono::seconds timeout, ErrorCode code) {
  return ScopedWaitCallback([=, end = std::chrono::steady_clock::now() + timeout] {
    if (std::chrono::steady_clock::now() > end) fail(code, "it took more than {} s", timeout.count());
  });
}

pid_t start_program(const Delivery& delivery) {
  const Descriptor input(static_cast<int>(::syscall(SYS_memfd_create, "firing", /*MFD_CLOEXEC*/ 1)));
  write_all(input, delivery.body + "\n", "a program's input");
  ::lseek(input.number(), 0, SEEK_SET);
  std::vector<char*> words{const_cast<char*>(delivery.destination.c_str())};
  for (const std::string& word : delivery.words) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, input.number(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  sigset_t all_signals;
  ::sigfillset(&all_signals);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &all_signals);
  // In its own process group, the program survives the Ctrl-C that ends a live run.
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  pid_t id = 0;
  const int error = ::posix_spawnp(&id, words[0], &files, &attributes, words.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) fail_errno("start", delivery.destination);
  return id;
}

void run_program(const Delivery& delivery) {
  const ScopedWaitCallback deadline = deadline_after(kProgramTimeout, ErrorCode::kFailed);
  const pid_t id = start_program(delivery);
  int status = 0;
  try {
    for (int pause_ms = 1; ::waitpid(id, &status, WNOHANG) == 0; pause_ms = std::min(pause_ms + 1, 50))
      pause_for(std::chrono::milliseconds(pause_ms));
  } catch (const Error&) {
    ::kill(-id, SIGKILL);
    ::waitpid(id, &status, 0);
    throw;
  }
  if (WIFSIGNALED(status)) fail(ErrorCode::kFailed, "it ended with the signal {}", WTERMSIG(status));
  if (status != 0) fail(ErrorCode::kFailed, "it ended with the status {}", WEXITSTATUS(status));
}

}  // namespace

ActionSender::ActionSender(ActionPolicy policy)
    : policy_(std::move(policy)),
      http_({.max_silence = kWebhookTimeout, .trusted_file = env_variable("SKIMDEX_CA_FILE")}) {}

void ActionSender::send(const Delivery& delivery) {
  policy_.require_allowed(delivery.kind, delivery.destination);
  if (delivery.kind == ActionKind::kWebhook) return post(delivery);
  if (delivery.kind == ActionKind::kRun) return run_program(delivery);
  records::require_topic(delivery.words.at(0), false);
  client_for(policy_.is_served ? policy_.broker : delivery.destination).publish(delivery.words[0], delivery.body);
}

void ActionSender::post(const Delivery& delivery) const {
  const ScopedWaitCallback deadline = deadline_after(kWebhookTimeout, ErrorCode::kUnreachable);
  const net::Http::Outcome outcome =
      http_.request({delivery.words.at(0),
                     "POST",
                     {"Content-Type: application/json", "Skimdex-Firing: " + delivery.firing_id},
                     delivery.body},
                    [](std::string_view) {});
  if (outcome.status == 0)
    fail(outcome.is_permanent_failure ? ErrorCode::kFailed : ErrorCode::kUnreachable, "{}", outcome.text);
  if (outcome.status / 100 == 2) return;
  const bool is_transient = outcome.status == 408 || outcome.status == 429 || outcome.status > 501;
  if (is_transient) throw net::ServerBusy(fmt::format("it answered {}", outcome.status), outcome.retry_after);
  fail(ErrorCode::kDenied, "it answered {}{}", outcome.status,
       outcome.status / 100 == 3 ? ", and redirects are not followed" : "");
}

records::MqttClient& ActionSender::client_for(const std::string& broker) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = brokers_.find(broker); known != brokers_.end()) return known->second;
  return brokers_.try_emplace(broker, records::mqtt_endpoint(broker), records::MqttClient::Subscription())
      .first->second;
}

}  // namespace skimdex::rules
