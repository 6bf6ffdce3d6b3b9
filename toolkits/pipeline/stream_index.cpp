#include "pipeline/stream_index.h"

#include <sys/stat.h>

#include <ranges>

#include "base/checksum.h"
#include "base/report.h"
#include "base/scratch_file.h"
#include "cache/database.h"
#include "pipeline/envelope.h"

namespace skimdex::pipeline {
namespace {

constexpr std::uint64_t kScanBytes = 1 << 20;
constexpr std::size_t kMaxIndexFaults = 100;

// The index can always be rebuilt, so a new layout needs only new table names.
constexpr const char* kIndexSchema = R"(
  PRAGMA busy_timeout = 3600000;
  PRAGMA cache_size = -65536;
  CREATE TABLE IF NOT EXISTS frames_2 (id, position, size, PRIMARY KEY (id, position)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS cover_2 (only INTEGER PRIMARY KEY, cover);
)";

/// Describes which file, and how much of it, an index covers.
struct Coverage {
  /// The end of the last whole frame.
  std::uint64_t end = 0;
  /// The file's inode, size and ctime, which reveal any change.
  std::string stamp;
  /// The fields that were asked for as ids.
  std::vector<std::string> wanted_names;
  /// The checksum of each block of kScanBytes, up to `end`.
  std::vector<std::uint64_t> checksums;
  std::vector<std::string> id_names;
  std::map<std::uint64_t, std::string> faults;

  SKIMDEX_FIELDS(end, stamp, wanted_names, checksums, id_names, faults)
};

/// Calls `visitor` with the records from `position` on, and returns where the last whole one ends.
std::uint64_t scan_frames(const std::string& path, std::uint64_t position, std::uint64_t end,
                          const std::function<void(records::RawRecord&)>& visitor) {
  records::Splitter splitter(path, records::Encoding::kStream, position);
  std::vector<records::RawRecord> records;
  for (bool is_last = false; !is_last; position += kScanBytes) {
    splitter.feed(read_part(path, position, std::min(kScanBytes, end - position)), records);
    is_last = position + kScanBytes >= end || splitter.is_lost();
    if (is_last) splitter.finish(records);
    for (records::RawRecord& record : std::exchange(records, {})) visitor(record);
  }
  return splitter.position();
}

class StreamIndex {
 public:
  StreamIndex(const std::string& path, const std::string& index_path, const IdFilter& id_filter, const RunOptions& run)
      : path_(path), id_filter_(id_filter), run_(run), database_(index_path) {
    database_.run_script(kIndexSchema);
  }

  FoundFrames find() {
    database_.execute("BEGIN");
    if (!is_current()) {
      database_.execute("COMMIT");
      database_.execute("BEGIN IMMEDIATE");
      if (!is_current()) extend();
    }
    FoundFrames found;
    for (const IdFilter::Range& range : id_filter_.ranges()) {
      cache::Statement rows =
          database_.query("SELECT position, size FROM frames_2 WHERE id BETWEEN ? AND ?", range.first, range.last);
      while (rows.next()) found.frames.push_back({rows.integer(0), rows.integer(1)});
    }
    database_.execute("COMMIT");
    if (!coverage_.id_names.empty() || !coverage_.faults.empty()) id_filter_.require_fields(coverage_.id_names);
    std::ranges::sort(found.frames);
    found.frames.erase(std::unique(found.frames.begin(), found.frames.end()), found.frames.end());
    const auto origin =
        std::make_shared<const records::RecordOrigin>(records::RecordOrigin{path_, records::Encoding::kStream});
    for (const auto& [position, cause] : coverage_.faults) found.faults.push_back({origin, position, "", cause});
    return found;
  }

 private:
  [[nodiscard]] std::uint64_t checksum_of_block(std::uint64_t number) const {
    throw_if_cancelled(run_);
    return checksum(read_part(path_, number * kScanBytes, std::min(kScanBytes, coverage_.end - number * kScanBytes)));
  }

  [[nodiscard]] std::string stamp() const {
    return encode(file_.st_ino) + encode(file_.st_size) + encode(file_.st_ctim.tv_sec) + encode(file_.st_ctim.tv_nsec);
  }

  /// Loads `coverage_`, and returns whether the index is up to date.
  bool is_current() {
    if (::stat(path_.c_str(), &file_) != 0) fail_errno("read", path_);
    cache::Statement row = database_.query("SELECT cover FROM cover_2");
    coverage_ = row.next() ? decode<Coverage>(row.bytes(0)) : Coverage();
    if (coverage_.wanted_names != id_filter_.names()) coverage_ = {};
    return coverage_.stamp == stamp();
  }

  /// Checks all indexed bytes, since nothing less tells an append from an overwrite in place.
  [[nodiscard]] bool has_only_grown() const {
    return std::ranges::all_of(std::views::iota(std::size_t{0}, coverage_.checksums.size()), [&](std::size_t block) {
      return checksum_of_block(block) == coverage_.checksums[block];
    });
  }

  IdKey key_of(const records::RawRecord& record) {
    if (!record.fault.empty()) fail(ErrorCode::kDamaged, "{}", record.fault);
    Event event = event_from_envelope(record.bytes);
    if (!id_filter_.names().empty()) event.id = id_filter_.names();
    if (coverage_.id_names.empty()) coverage_.id_names = event.id;
    const std::optional<IdKey> key = id_key_of(event);
    if (!key || event.id.size() != coverage_.id_names.size()) fail(ErrorCode::kDamaged, "it has no id like the others");
    return *key;
  }

  void extend() {
    if (!has_only_grown()) coverage_ = {};
    coverage_.checksums.resize(coverage_.end / kScanBytes);
    if (coverage_.end == 0) database_.execute("DELETE FROM frames_2");
    coverage_.faults.erase(coverage_.faults.lower_bound(coverage_.end), coverage_.faults.end());
    coverage_.end = scan_frames(path_, coverage_.end, file_.st_size, [&](const records::RawRecord& record) {
      throw_if_cancelled(run_);
      IdKey key;
      try {
        key = key_of(record);
      } catch (const Error& error) {
        if (coverage_.faults.size() < kMaxIndexFaults) coverage_.faults[record.number] = error.what();
        return;
      }
      database_.execute("INSERT OR REPLACE INTO frames_2 VALUES (?, ?, ?)", key, record.number,
                        std::uint64_t{records::kFrameHeaderBytes + record.bytes.size()});
    });
    while (coverage_.checksums.size() * kScanBytes < coverage_.end)
      coverage_.checksums.push_back(checksum_of_block(coverage_.checksums.size()));
    coverage_.stamp = stamp();
    coverage_.wanted_names = id_filter_.names();
    database_.execute("INSERT OR REPLACE INTO cover_2 VALUES (1, ?)", encode(coverage_));
  }

  const std::string& path_;
  const IdFilter& id_filter_;
  const RunOptions& run_;
  cache::Database database_;
  struct stat file_{};
  Coverage coverage_;
};

}  // namespace

FoundFrames find_frames(const std::string& path, const IdFilter& id_filter, const RunOptions& run) {
  const std::string index_path = path + std::string(kStreamIndexSuffix);
  try {
    return StreamIndex(path, index_path, id_filter, run).find();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kFailed && error.code() != ErrorCode::kDamaged) throw;
    notify(run, "warning: going on without the index {}: {}{}", index_path, error.what(),
           error.code() == ErrorCode::kDamaged ? "; delete it, and it is made again" : "");
  }
  // With an empty path, SQLite makes a temporary database.
  return StreamIndex(path, "", id_filter, run).find();
}

std::uint64_t end_of_whole_frames(const std::string& path) {
  std::string fault;
  const std::uint64_t end =
      scan_frames(path, 0, std::filesystem::file_size(path), [&](const records::RawRecord& record) {
        if (!record.fault.empty() && !record.fault.starts_with(records::kStreamEndsEarly)) fault = record.place();
      });
  if (!fault.empty()) fail(ErrorCode::kDamaged, "{} is damaged, so nothing is added to the file", fault);
  return end;
}

}  // namespace skimdex::pipeline
