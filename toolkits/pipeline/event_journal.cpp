#include "pipeline/event_journal.h"

#include <fcntl.h>

#include "base/report.h"
#include "base/text.h"

namespace skimdex::pipeline {
namespace {

/// SQLite's application id, which spells "SKXJ".
constexpr std::uint64_t kJournalId = 0x534b584a;
constexpr std::uint64_t kJournalVersion = 1;
/// Each run numbers its records from a new multiple of this. A power cut may lose records that the rules have already
/// seen, and their numbers must not be reused.
constexpr std::uint64_t kSequencesInRun = std::uint64_t{1} << 40;

constexpr const char* kJournalSchema = R"(
  PRAGMA auto_vacuum = FULL;
  BEGIN;
  CREATE TABLE marks (name, runs, done, released);
  INSERT INTO marks VALUES (lower(hex(randomblob(8))), 0, 0, 0);
  CREATE TABLE arrivals (last INTEGER PRIMARY KEY, count, records);
  PRAGMA application_id = 0x534b584a;
  PRAGMA user_version = 1;
  COMMIT;
)";

struct JournalRecord {
  /// `name`, `topic` and `encoding` describe the origin. An empty name means the origin of the previous record.
  std::string name;
  std::string topic;
  records::Encoding encoding = records::Encoding::kJsonLines;
  std::uint64_t number = 0;
  std::string bytes;
  std::string fault;

  SKIMDEX_FIELDS(name, topic, encoding, number, bytes, fault)
};

/// One row of the table `arrivals`, which holds records that arrived together.
struct JournalRow {
  records::Nanoseconds arrival = 0;
  std::vector<JournalRecord> records;

  SKIMDEX_FIELDS(arrival, records)
};

std::string row_of(std::span<records::RawRecord> records, records::Nanoseconds arrival) {
  JournalRow row{arrival};
  for (const records::RecordOrigin* last = nullptr; records::RawRecord& record : records) {
    const records::RecordOrigin& origin = *record.origin;
    const bool is_new = std::exchange(last, &origin) != &origin;
    row.records.push_back({is_new ? origin.name : "", is_new ? origin.topic : "", origin.encoding, record.number,
                           std::move(record.bytes), std::move(record.fault)});
  }
  return encode(row);
}

/// Creates the file, if it is missing, so that only its owner can read the events. Returns `path`.
std::string create_private_file(const std::string& path) {
  std::ignore = Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  return path;
}

}  // namespace

EventJournal::EventJournal(const StateFolder& folder, Limits limits, const RunOptions& run) try
    : path_(folder.path() / "journal.db"), limits_(limits), run_(run), database_(create_private_file(path_)) {
  database_.run_script("PRAGMA locking_mode = EXCLUSIVE");
  if (database_.number("SELECT count(*) FROM sqlite_schema") == 0) database_.run_script(kJournalSchema);
  if (database_.number("PRAGMA application_id") != kJournalId) fail(ErrorCode::kBadRequest, "it holds other data");
  if (database_.number("PRAGMA user_version") > kJournalVersion)
    fail(ErrorCode::kUnsupported, "a later release wrote it");
  database_.run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; UPDATE marks SET runs = runs + 1");
  sync();
  sync_path(folder.path());
  read_progress();
  waiting_ = database_.number("SELECT sum(count) FROM arrivals");
  bytes_ = database_.number("SELECT sum(length(records)) FROM arrivals");
  if (const std::uint64_t left = records_held(); left > 0)
    notify(run, "taking up {} that an earlier run left in {}", counted(left, "event"), path_);
} catch (const Error& error) {
  fail(error.code(), "cannot keep a journal in {}: {}", folder.path().native(), error.what());
}

void EventJournal::read_progress() {
  cache::Statement row = database_.query("SELECT name, runs, done, released FROM marks");
  if (!row.next()) fail(ErrorCode::kDamaged, "it has no marks");
  name_ = row.bytes(0);
  added_ = row.integer(1) * kSequencesInRun;
  done_earlier_ = done_ = row.integer(2);
  done_in_run_ = taken_ = released_ = row.integer(3);
}

std::uint64_t EventJournal::records_held() {
  const std::scoped_lock lock(mutex_);
  return database_.number("SELECT sum(min(count, last - ?)) FROM arrivals", released_);
}

bool EventJournal::has_room() {
  if (bytes_ >= limits_.bytes && released_ < done_in_run_) {
    store_progress(done_, done_in_run_);
    if (!std::exchange(has_overflowed_, true)) {
      notify(run_,
             "warning: the journal has reached its limit, and lets go of events that have been processed. If the "
             "run is killed, outputs that are written at its end will lack them; use `append: true`");
    }
  }
  const bool is_full = bytes_ >= limits_.bytes;
  if (is_full && !std::exchange(was_full_, true))
    notify(run_, "warning: the journal has reached its `journal_limit`, so senders wait for the processors");
  return !is_full && waiting_ < limits_.waiting;
}

bool EventJournal::add(std::vector<records::RawRecord> records) try {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_closed_ || records.empty() || has_room(); });
  if (is_closed_ || records.empty()) return !is_closed_;
  const records::Nanoseconds now = records::wall_time();
  std::uint64_t bytes = 0;
  database_.transact([&] {
    for (std::size_t first = 0; first < records.size(); first += kRecordsInLiveBatch) {
      const std::uint64_t count = std::min(kRecordsInLiveBatch, records.size() - first);
      const std::string row = row_of(std::span(records).subspan(first, count), now);
      database_.execute("INSERT INTO arrivals VALUES (?, ?, ?)", added_ + first + count, count, row);
      bytes += row.size();
    }
  });
  added_ += records.size();
  waiting_ += records.size();
  bytes_ += bytes;
  changed_.notify_all();
  return true;
} catch (const Error& error) {
  fail(ErrorCode::kFailed, "cannot write the journal {}: {}", path_, error.what());
}

bool EventJournal::take(records::EventBatch& batch) {
  constexpr std::size_t kMaxBatchBytes = 4 << 20;
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kSourceTimeout, [&] { return is_closed_ || waiting_ > 0; });
  if (waiting_ == 0 && failure_) std::rethrow_exception(failure_);
  cache::Statement rows = database_.query("SELECT last, records FROM arrivals WHERE last > ? ORDER BY last", taken_);
  for (std::size_t bytes = 0; batch.records.size() < kRecordsInLiveBatch && bytes < kMaxBatchBytes && rows.next();) {
    bytes += rows.bytes(1).size();
    auto row = decode<JournalRow>(rows.bytes(1));
    taken_ = rows.integer(0);
    waiting_ -= row.records.size();
    std::shared_ptr<const records::RecordOrigin> origin;
    for (std::uint64_t sequence = taken_ - row.records.size(); JournalRecord& record : row.records) {
      if (!origin || !record.name.empty())
        origin = std::make_shared<records::RecordOrigin>(
            records::RecordOrigin{record.name, record.encoding, {}, record.topic});
      if (++sequence <= released_) continue;
      batch.records.push_back({origin, record.number, std::move(record.bytes), std::move(record.fault), row.arrival,
                               sequence, sequence <= done_earlier_});
    }
  }
  batch.last_sequence = taken_;
  batch.complete_until = waiting_ == 0 || batch.records.empty() ? records::wall_time() : batch.records.back().arrival;
  if (waiting_ < limits_.waiting) changed_.notify_all();
  return !batch.records.empty() || !is_closed_;
}

void EventJournal::close(const std::exception_ptr& failure) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(is_closed_, true)) failure_ = failure;
  changed_.notify_all();
}

void EventJournal::store_progress(std::uint64_t done, std::uint64_t released) {
  if (done == done_ && released == released_) return;
  const std::uint64_t freed = database_.number("SELECT sum(length(records)) FROM arrivals WHERE last <= ?", released);
  database_.transact([&] {
    database_.execute("DELETE FROM arrivals WHERE last <= ?", released);
    database_.execute("UPDATE marks SET done = ?, released = ?", done, released);
  });
  bytes_ -= freed;
  done_ = done;
  released_ = released;
  changed_.notify_all();
}

void EventJournal::hold_done_records() {
  const std::scoped_lock lock(mutex_);
  holds_done_records_ = true;
}

void EventJournal::note_done(std::uint64_t sequence) {
  const std::scoped_lock lock(mutex_);
  done_in_run_ = std::max(done_in_run_, sequence);
  store_progress(std::max(done_, sequence), holds_done_records_ ? released_ : done_in_run_);
}

void EventJournal::release() {
  const std::scoped_lock lock(mutex_);
  store_progress(done_, done_in_run_);
}

}  // namespace skimdex::pipeline
