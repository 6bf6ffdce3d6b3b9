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
  /// Waits for the earliest submission, and hands it over. False if there is none.
  bool deliver_next();
  /// Call once all has been delivered and written.
  void complete();

 private:
  struct Ticket {
    tasks::FetchReply reply;
    Handler on_reply;
    std::uint64_t entries_due = 0;
  };

  /// Entries of one tree that have yet to come.
  struct Piece {
    Ticket* ticket = nullptr;
    std::size_t request = 0;
    /// But for its entries.
    execute::EventCall::Wish wish;
    std::string key;
    EntryRanges entries;
    /// An estimate, by the file's size.
    double entry_bytes = 0;

    [[nodiscard]] double bytes() const { return entry_bytes * static_cast<double>(count_entries(entries)); }
    /// At least one.
    [[nodiscard]] EntryRanges first_entries(double max_bytes) const;
  };

  void run_stream();
  /// The caller holds the mutex.
  std::vector<Piece> take_batch(double& bytes);
  void fetch(std::vector<Piece>& batch, double bytes);

  const execute::Remote& remote_;
  const RunOptions& run_;
  std::size_t max_streams_;
  std::uint64_t events_resumed_ = 0;
  std::atomic<bool> is_stopping_ = false;

  /// Guards all below.
  std::mutex mutex_;
  std::condition_variable changed_;
  Journal journal_;
  std::deque<Ticket> tickets_;
  std::deque<Piece> waiting_;
  double waiting_bytes_ = 0;
  double batch_bytes_;
  std::vector<std::string> notices_;
  bool has_told_of_trouble_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> streams_;
};

}  // namespace skimdex::skim
