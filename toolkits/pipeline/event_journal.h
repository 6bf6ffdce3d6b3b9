#pragma once

#include <condition_variable>
#include <mutex>

#include "cache/database.h"
#include "pipeline/record_queue.h"
#include "pipeline/state_folder.h"
#include "skimdex/run_options.h"

namespace skimdex::pipeline {

/// Keeps a live source's records on disk from their arrival until their effects are durable, so that the next run can
/// resume after a crash. docs/format.md specifies the file.
///
/// A record is *done* once it has passed through the whole chain, and the stages that write incrementally have synced.
/// It is *released*, and so deleted, once no result that exists only in memory depends on it.
class EventJournal final : public RecordQueue {
 public:
  struct Limits {
    std::uint64_t bytes = 0;
    /// The maximum number of records that may wait for take().
    std::uint64_t waiting = UINT64_MAX;
  };

  /// `run` must outlive this object.
  EventJournal(const StateFolder& folder, Limits limits, const RunOptions& run);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Returns a random name that identifies this journal.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Blocks while the journal is full. Added records survive a kill, and after sync() also a power cut.
  bool add(std::vector<records::RawRecord> records) override;
  void sync() const { database_.sync(); }
  bool take(records::EventBatch& batch) override;
  void close(const std::exception_ptr& failure) override;

  /// Keeps done records from now on, until release() is called or new records need the space.
  void hold_done_records();
  void note_done(std::uint64_t sequence);
  void release();
  /// Returns the number of records that are not yet released.
  [[nodiscard]] std::uint64_t records_held();

 private:
  void read_progress();
  [[nodiscard]] bool has_room();
  /// Stores both sequence numbers, and deletes released records. The caller must hold the mutex.
  void store_progress(std::uint64_t done, std::uint64_t released);

  std::string path_;
  Limits limits_;
  const RunOptions& run_;
  std::mutex mutex_;
  std::condition_variable changed_;
  cache::Database database_;
  std::string name_;
  /// The sequence numbers of the last record that was added, taken, done and released.
  std::uint64_t added_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t done_ = 0;
  std::uint64_t released_ = 0;
  /// The last record done by earlier runs, and the last done by this run. `done_` is the greater of the two.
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

}  // namespace skimdex::pipeline
