#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "execute/remote.h"
#include "skim/journal.h"
#include "skim/output_trees.h"

namespace skimdex::skim {

/// Fetches events from a server over several streams. Its methods and the handlers run on one thread.
class Transfer {
 public:
  using Handler = std::function<void(tasks::FetchReply&&)>;

  /// `journal` may be empty. The other arguments must outlive this object.
  Transfer(const execute::Remote& remote, const RunOptions& run, const std::string& journal,
           const std::filesystem::path& scratch);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  /// Handlers are called in the order of submission. FetchReply::bytes_read is what crossed the link.
  void submit(const SkimSource& source, const std::vector<tasks::TreeRequest>& requests, Handler on_reply);
  /// Waits for the earliest submission, and calls its handler. Returns false if there is none.
  bool deliver_next();
  /// Discards the journal. Call it once everything has been delivered and written.
  void complete();

 private:
  struct Submission {
    tasks::FetchReply reply;
    Handler on_reply;
    std::uint64_t entries_due = 0;
  };

  /// Entries of one tree that have yet to come.
  struct PendingEntries {
    Submission* submission = nullptr;
    std::size_t request = 0;
    /// The request to send, with its entries left unset.
    execute::EventCall::Request call_request;
    std::string key;
    EntryRanges entries;
    /// The size of an entry, estimated from the file's size.
    double entry_bytes = 0;

    [[nodiscard]] double bytes() const { return entry_bytes * static_cast<double>(count_entries(entries)); }
    /// Returns the first entries that take about `max_bytes`, and always at least one.
    [[nodiscard]] EntryRanges first_entries(double max_bytes) const;
  };

  void run_stream();
  /// The caller holds the mutex.
  std::vector<PendingEntries> take_batch(double& bytes);
  void fetch(std::vector<PendingEntries>& batch, double bytes);

  const execute::Remote& remote_;
  const RunOptions& run_;
  std::size_t max_streams_;
  std::uint64_t events_resumed_ = 0;
  std::atomic<bool> is_stopping_ = false;

  /// Guards all members below.
  std::mutex mutex_;
  std::condition_variable changed_;
  Journal journal_;
  std::deque<Submission> submissions_;
  std::deque<PendingEntries> waiting_;
  double waiting_bytes_ = 0;
  double batch_bytes_;
  std::vector<std::string> notices_;
  bool has_reported_retry_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> streams_;
};

}  // namespace skimdex::skim
