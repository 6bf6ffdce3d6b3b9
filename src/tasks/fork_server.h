// Starting ROOT takes a third of a second and hundreds of megabytes. So one `skimdex-worker` starts it, and then only
// forks the workers, which share its memory.
#pragma once

#include <chrono>
#include <mutex>

#include "tasks/worker_process.h"

namespace skimdex::tasks {

/// The command and environment of a fork server. A server, or an idle worker, is reused only if both are equal.
struct LaunchOptions {
  std::vector<std::string> command;
  Variables variables;

  bool operator==(const LaunchOptions&) const = default;
};

/// What a fork server is sent. It sends one byte when it is ready, and later only the answers to kReap.
struct ForkRequest {
  enum class Kind : std::uint64_t {
    kFork,  ///< Comes with the descriptor of the new worker's socket.
    kKill,
    kForget,  ///< Kills the worker, and waits for it.
    kReap,    ///< The same, and answers with the status of waitpid().
  };

  Kind kind = Kind::kFork;
  /// The client numbers its workers, and so never handles a process id that may have gone to another.
  std::uint64_t worker = 0;
};

/// The client's side of a fork server. Thread-safe.
class ForkServer {
 public:
  /// Starts the server, and does not wait until it is ready.
  explicit ForkServer(LaunchOptions launch);

  [[nodiscard]] const LaunchOptions& launch() const { return launch_; }
  /// It is false if the server has ended, and in a child of fork().
  [[nodiscard]] bool is_usable() const;

 private:
  friend class ForkedWorker;

  std::uint64_t fork(const Descriptor& socket);
  void send(ForkRequest request, int descriptor = -1);
  /// Kills a worker, and returns how it ended. If the server is not ready or has ended, that is killed in its place.
  std::string reap(std::uint64_t worker);
  /// Kills a worker, and waits for it unless the server is still starting.
  void dismiss(std::uint64_t worker);
  bool is_ready();

  LaunchOptions launch_;
  WorkerProcess process_;
  std::mutex mutex_;
  std::uint64_t last_worker_ = 0;
  bool is_ready_ = false;
  /// How the server itself has ended, once that is known.
  std::string ending_;
};

/// A worker with a socket to this process. The destructor kills it, except in a child of fork().
class ForkedWorker {
 public:
  /// Sends and receives on the socket fail after `timeout`.
  ForkedWorker(std::shared_ptr<ForkServer> server, std::chrono::milliseconds timeout);
  ForkedWorker(const ForkedWorker&) = delete;
  ForkedWorker& operator=(const ForkedWorker&) = delete;
  ~ForkedWorker();

  [[nodiscard]] const std::shared_ptr<ForkServer>& server() const { return server_; }
  [[nodiscard]] int socket() const { return socket_.number(); }
  /// Has it killed without waiting, so that many processes can exit at once.
  void kill() const;
  /// Kills the process, waits for it, and returns how it ended, such as "Segmentation fault" or "exit status 1".
  std::string reap();

 private:
  [[nodiscard]] bool is_own() const { return number_ != 0 && server_->process_.is_started_here(); }

  std::shared_ptr<ForkServer> server_;
  Descriptor socket_;
  std::uint64_t number_ = 0;
};

/// Is the server, on kWorkerSocket. It returns only in a new worker, whose own socket is then there. The process must
/// have one thread.
void serve_forks();

}  // namespace skimdex::tasks
