#pragma once

#include <thread>

#include "base/scratch_file.h"
#include "dataset/access.h"
#include "server/context.h"
#include "server/http.h"

namespace skimdex::server {

/// Ends a request whose client has disconnected. Its status, nginx's 499, appears only in the log.
[[noreturn]] void refuse_disconnected();

/// Runs one request's work on its own thread. The work writes to a spool (a buffer that overflows to disk), so a slow
/// client does not delay it, and the connection's thread can notice a disconnect. Several connections may read one job.
class RequestJob {
 public:
  using Work = std::function<void(RequestJob&)>;

  /// The work starts once it has a slot in `gate`. If it is preempted, it runs again from its start, with an empty
  /// spool.
  RequestJob(Context& context, Gate& gate, std::string user, Work work);
  RequestJob(const RequestJob&) = delete;
  RequestJob& operator=(const RequestJob&) = delete;
  ~RequestJob() { stop(); }

  // The work's thread calls these functions.

  /// Returns the options to run with. Notices are collected in notices(), unless the work replaces `on_notice`.
  RunOptions& run() { return run_; }
  /// Opens a served dataset. The answer names the first that is opened.
  Dataset open(const DatasetChoice& choice, const expr::RequestLanguage& language = {});
  [[nodiscard]] std::uint64_t manifest_checksum() const { return manifest_checksum_; }
  /// Appends to the spool. Each byte is charged to the scratch quota `weight` times.
  void write(std::string_view bytes, std::uint64_t weight = 1);

  /// The work may set further headers of the response.
  std::vector<std::pair<std::string, std::string>> headers;

  // The threads of connections call these functions.
  using HasLeft = std::function<bool()>;

  struct Status {
    std::uint64_t size = 0;
    bool has_ended = false;
  };
  /// Waits until the work ends, or the spool exceeds `size` and the work can no longer be preempted. Returns an empty
  /// status after `timeout`. Throws if the client has disconnected, or the server is stopping.
  Status wait(const HasLeft& has_client_left, std::uint64_t size = UINT64_MAX,
              std::chrono::milliseconds timeout = std::chrono::hours(1'000'000));
  /// These three are valid once the work has ended.
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }
  [[nodiscard]] std::uint64_t version() const { return version_; }
  /// Waits for the work to end, and rethrows its exception if it failed.
  Status finish(const HasLeft& has_client_left);
  bool has_ended();
  /// Cancels the work, and waits for its thread. Only the request that has started it may call this.
  void stop();
  /// Returns the next piece of the spool, starting at `offset`.
  std::string read(std::uint64_t offset);

 private:
  void perform(Gate& gate, const Work& work);
  void attempt(Gate& gate, const Work& work);
  /// Forgets all that a preempted attempt has done.
  void start_over();

  Context& context_;
  std::string user_;
  Gate::Job job_;
  std::atomic<bool> is_abandoned_ = false;
  RunOptions run_;
  std::optional<Gate::Pass> pass_;
  bool has_workers_ = false;
  std::uint64_t version_ = 0;
  std::uint64_t manifest_checksum_ = 0;
  std::vector<std::string> notices_;
  std::exception_ptr failure_;

  Quota::Share share_;
  std::optional<ScratchFolder> folder_;
  std::optional<ScratchFile> file_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// The first bytes of the spool. The rest is in `file_`.
  std::string head_;
  Status status_;
  std::thread thread_;
};

}  // namespace skimdex::server
