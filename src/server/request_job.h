#pragma once

#include <thread>

#include "base/scratch_file.h"
#include "dataset/access.h"
#include "server/context.h"
#include "server/http.h"

namespace skimdex::server {

/// Ends a request whose client has left. No client sees its status, 499, which logs know from nginx.
[[noreturn]] void refuse_departed();

/// The work of one request. It runs on a thread of its own and writes to a spool, so a slow client does not hold it up,
/// and the connection's thread can see the client leave. Destroying it cancels the work.
class RequestJob {
 public:
  using Work = std::function<void(RequestJob&)>;

  /// The work starts once it has a place in `gate`. If it is preempted, it runs again from its start, with an empty
  /// spool.
  RequestJob(Context& context, Gate& gate, std::string user, std::function<bool()> has_client_left, Work work);
  RequestJob(const RequestJob&) = delete;
  RequestJob& operator=(const RequestJob&) = delete;
  ~RequestJob();

  // For the work.

  /// Notices go to notices(), unless the work changes that.
  RunOptions& run() { return run_; }
  /// Each of `definitions` is NAME=EXPRESSION.
  Dataset open(const DatasetChoice& choice, const std::vector<std::string>& definitions = {});
  [[nodiscard]] std::uint64_t manifest_checksum() const { return manifest_checksum_; }
  /// `weight` is the scratch disk that each byte has taken.
  void write(std::string_view bytes, std::uint64_t weight = 1);

  // For the connection.

  struct Status {
    std::uint64_t size = 0;
    bool has_ended = false;
  };
  /// Until the work ends, the spool holds more than `size` and its work can no longer be preempted, or the time is
  /// over, which gives an empty status. Throws if the client has left, or the server stops.
  Status wait(std::uint64_t size = UINT64_MAX, std::chrono::milliseconds most = std::chrono::hours(1'000'000));
  /// These are known once it has ended.
  [[nodiscard]] std::exception_ptr failure() const { return failure_; }
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }
  [[nodiscard]] std::uint64_t version() const { return version_; }
  /// Waits for the end, and throws what the work threw.
  Status finish();
  /// Some of what the spool has from `offset` on.
  std::string read(std::uint64_t offset);

 private:
  void perform(Gate& gate, const Work& work);
  void attempt(Gate& gate, const Work& work);
  /// Forgets all that a preempted attempt has done.
  void start_over();

  Context& context_;
  std::string user_;
  std::function<bool()> has_client_left_;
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
  /// The start of the spool. The rest is in the file.
  std::string head_;
  Status status_;
  std::thread thread_;
};

}  // namespace skimdex::server
