#pragma once

#include <condition_variable>
#include <mutex>

#include "cache/database.h"
#include "pipeline/arrivals.h"
#include "pipeline/state_folder.h"
#include "skimdex/run_options.h"

namespace skimdex {

/// Keeps a live source's records on disk from their arrival until their effects last, so that the next run takes up
/// what a killed one has left. docs/format.md specifies the file.
///
/// A record is *done* once it has been through the whole chain, and the stages that write as they go have stored their
/// work. It is *released*, and so forgotten, once no result that exists only in memory depends on it.
class EventJournal final : public Arrivals {
 public:
  struct Limits {
    std::uint64_t bytes = 0;
    /// The records that may wait to be taken.
    std::uint64_t waiting = UINT64_MAX;
  };

  /// `run` must outlive this object.
  EventJournal(const StateFolder& folder, Limits limits, const RunOptions& run);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Sets it apart from all others.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// It waits while it is full. The records then survive a kill, and after sync() a power cut too.
  bool add(std::vector<RawRecord> records) override;
  void sync() const { database_.sync(); }
  bool take(EventBatch& batch) override;
  void close(const std::exception_ptr& failure) override;

  /// From now on, records that are done are released only by release(), or when there is no room for new ones.
  void hold_done_records();
  void note_done(std::uint64_t sequence);
  void release();
  /// Those that are not released.
  [[nodiscard]] std::uint64_t records_held();

 private:
  void read_marks();
  [[nodiscard]] bool has_room();
  /// The caller has the lock.
  void store_marks(std::uint64_t done, std::uint64_t released);

  std::string path_;
  Limits limits_;
  const RunOptions& run_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Database database_;
  std::string name_;
  /// Each of these is the sequence number of the last such record.
  std::uint64_t added_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t done_ = 0;
  std::uint64_t released_ = 0;
  /// `done_` is the later of these two.
  std::uint64_t done_earlier_ = 0;
  std::uint64_t done_in_run_ = 0;
  std::uint64_t waiting_ = 0;
  std::uint64_t bytes_ = 0;
  bool holds_done_records_ = false;
  bool has_overflowed_ = false;
  bool was_full_ = false;
  bool is_closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace skimdex
