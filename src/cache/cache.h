#pragma once

#include <unordered_set>

#include "cache/disk_cache.h"
#include "cache/ram_cache.h"
#include "skimdex/run_options.h"

namespace skimdex::cache {

/// Returns the key for one tree, or other part, of one version of a file. Data that was verified against the file's
/// block checksums never shares a key with data that was not.
std::string cache_key(const SourceRef& source, const std::string& part);
/// Returns the key for a part of an object that is known only by its address and stamp.
std::string cache_key(const std::string& address, const FileStamp& stamp, const std::string& part);

/// One command's access to the cache. A failure of the cache causes misses and a notice, but no exception. Each
/// `source` is a cache_key(), and callers must check that the file is unchanged. Not thread-safe.
class Cache {
 public:
  using HitVisitor = std::function<void(const std::string& compressed_chunk, EntryRanges entries)>;

  /// Opens nothing yet. The arguments must outlive this object. Without `ram`, pieces are read from disk each time.
  explicit Cache(const RunOptions& run) : run_(run) {}
  Cache(const RunOptions& run, RamCache& ram) : run_(run), ram_(&ram) {}

  /// Returns the size limit of the disk cache, or 0 if the cache is off.
  std::uint64_t limit_bytes();

  /// Passes `on_hit` the cached chunks with entries of `wanted`, up to `max_bytes` in all. Returns the missing entries.
  EntryRanges find(const std::string& source, const EntryRanges& wanted, const BranchSet& branches,
                   const HitVisitor& on_hit, std::uint64_t max_bytes = UINT64_MAX);
  /// Returns the entries that are cached with all branches, at least those in `span`. It counts as no use.
  EntryRanges cached_entries(const std::string& source, EntryRange span);
  /// Offers fetched events for admission. The frame's file must exist until flush().
  void offer(const std::string& source, Frame frame, BranchSet branches);

  struct SelectionMatch {
    EntryRanges entries;    ///< A superset of the entries that pass the cut.
    bool is_exact = false;  ///< Whether all of `entries` pass.
    bool paired_unevenly = false;
  };
  /// Intersects the cached selections whose terms are all among the sorted `terms`. Returns nullopt if there are none.
  std::optional<SelectionMatch> find_selection(const std::string& source, const std::vector<std::string>& terms);
  void store_selection(const std::string& source, StoredSelection selection);

  /// A range of one column, as a segment of the index. Whoever uses it must verify it first.
  struct Column {
    EntryRange entries;
    SharedBytes content;
    /// Its id in the catalog, or 0 if it has just been read.
    std::uint64_t id = 0;
  };
  /// A column that has been written to a file, which is best put in draft_folder().
  struct ColumnDraft {
    std::string source;
    EntryRange entries;
    /// Its checksum is not used.
    Slice slice;
  };
  /// Returns whether there is a column whose source starts with `prefix`. It creates no cache.
  bool has_columns(const std::string& prefix);
  /// Returns the ranges of a column that overlap `entries`.
  std::vector<Column> find_column(const std::string& source, EntryRange entries);
  /// Has a column that failed its checksums removed.
  void reject(const Column& damaged);
  /// Counts a use of some entries of a column. `column` is the range that serves it, or null.
  void note_use(const std::string& source, const EntryRanges& entries, const Column* column);
  /// Returns how often each entry was used, up to the last flush().
  HeatMap heat(const std::string& source);
  /// Returns how many more bytes of columns this command may offer. A command that needs more than fits stops there,
  /// and so does not evict its own columns, in this run or the next.
  std::uint64_t room_for_columns();
  /// Returns a folder on the cache's disk, or an empty path if the cache is off.
  std::string draft_folder();
  /// Maps the drafts, and offers them for admission. Their files are gone after the next flush().
  std::vector<Column> take_columns(std::span<const ColumnDraft> drafts);
  /// Returns whether a column of this command has not been kept.
  [[nodiscard]] bool has_refused_columns() const { return were_columns_refused_ || limit_bytes_ == 0; }
  /// Turns the cache off for this command, with a notice.
  void give_up(std::string_view cause);

  /// A description is a small record about a file. The longest unused go first.
  std::optional<Buffer<char>> find_description(const std::string& key);
  void store_description(const std::string& key, std::string_view content);

  /// Makes each later request for events count as several uses, so that they stay longer. With `pin`, pins them too.
  void prioritize(bool pin);
  [[nodiscard]] bool has_offers() const { return !pending_.offers.empty(); }
  /// Writes the pending offers, selections, descriptions and use counts to the disk cache.
  void flush();
  /// Returns how many missed events were not admitted, up to the last flush().
  [[nodiscard]] std::uint64_t events_refused() const { return events_refused_; }

 private:
  /// Calls `work(disk)` unless the cache is off, and turns it off if that fails.
  template <typename Work>
  void with_disk(const Work& work);
  RamCache::Bytes load(const std::string& source, const Piece& piece);
  void note_asked(const std::string& source, const EntryRanges& entries, std::uint64_t bytes);
  void count_traffic(std::uint64_t bytes);
  void note_growth(std::uint64_t bytes);
  void keep_description(const std::string& key, std::string compressed);
  /// Counts a column against room_for_columns(), once. Returns its size if it is new, and else 0.
  std::uint64_t count_column(const std::string& source, const Column& column);

  const RunOptions& run_;
  RamCache* ram_ = nullptr;
  std::optional<std::uint64_t> limit_bytes_;
  std::filesystem::path folder_;
  std::optional<DiskCache> disk_;
  bool was_erased_ = false;
  bool has_reported_damage_ = false;
  CacheUpdate pending_;
  std::uint64_t pending_bytes_ = 0;
  std::uint64_t traffic_bytes_ = 0;
  std::uint64_t events_refused_ = 0;
  std::optional<ScratchFolder> draft_folder_;
  /// The files that take_columns() has mapped since the last flush(), by path.
  std::map<std::string, SharedBytes> drafts_;
  std::unordered_set<std::uint64_t> columns_counted_;
  std::uint64_t column_bytes_ = 0;
  bool were_columns_refused_ = false;
};

}  // namespace skimdex::cache
