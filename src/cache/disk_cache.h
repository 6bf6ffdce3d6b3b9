// The cache folder that all commands of one user share. It holds pieces in segment files, and a catalog in SQLite,
// whose write lock guards both. The catalog and the file names call a segment file a "pack".
#pragma once

#include "base/shared_bytes.h"
#include "cache/database.h"
#include "cache/heat.h"
#include "cache/raw_chunk.h"
#include "cache/segment_files.h"
#include "skimdex/cache.h"

namespace skimdex::cache {

/// A set of branches, in which nullopt means all of them.
using BranchSet = std::optional<BranchNumbers>;

/// What is admitted and evicted whole: events of one tree that were fetched together, as one compressed chunk, or a
/// range of one column. A column ends in a checksum that covers all of it, and its reader verifies that.
struct Piece {
  std::uint64_t id = 0;
  EntryRanges entries;
  BranchSet branches;
  SegmentLocation location;
  std::uint64_t size = 0;
  /// Covers the bytes, source, entries and branches, so that a damaged catalog cannot yield the wrong events.
  std::uint64_t content_checksum = 0;
  /// log2 of the mean heat of its events, plus the cache's clock. Ranks then stay comparable as time passes.
  double rank = 0;
};

/// The entries of one file that passed a cut.
struct StoredSelection {
  /// Sorted digests of the operands of the cut's outermost &&.
  std::vector<std::string> terms;
  std::string encoded_entries;
  bool paired_unevenly = false;

  SKIMDEX_FIELDS(terms, encoded_entries, paired_unevenly)
};

/// What a command has done since it last wrote to the cache. The keys of the maps are results of cache_key().
struct CacheUpdate {
  struct Offer {
    Frame frame;
    BranchSet branches;
    /// For a column, the slice's checksum is that of checksum_of_column().
    bool is_column = false;
  };

  std::map<std::string, EntryRanges> asked;
  std::multimap<std::string, Offer> offers;
  std::multimap<std::string, StoredSelection> selections;
  /// The compressed descriptions that are new, or that were used for the first time today.
  std::map<std::string, std::string> descriptions;
  std::vector<std::uint64_t> pieces_hit;
  std::vector<std::uint64_t> pieces_damaged;
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  /// The bytes that were requested. They advance the cache's clock, which ages all earlier uses.
  std::uint64_t traffic_bytes = 0;
  double uses = 1;  ///< How many uses each entry of `asked` counts as.
  bool pins = false;
};

/// What the cache had no room for.
struct Refused {
  std::uint64_t events = 0;
  std::uint64_t columns = 0;
};

struct StoredDescription {
  std::string compressed;
  bool was_used_today = false;
};

/// Returns a checksum of the end of a column, which tells it from any other.
std::uint64_t checksum_of_column(std::string_view bytes);

/// Any method may throw, and the object must not be used after that.
class DiskCache {
 public:
  DiskCache(std::filesystem::path folder, std::uint64_t limit_bytes);

  /// Deletes the catalog and the segment files, even if they are damaged.
  static void erase(const std::filesystem::path& folder);

  /// Returns the pieces that may hold some of `entries` with all of `branches`, the fullest and hottest first.
  std::vector<Piece> pieces(const std::string& source, const EntryRanges& entries, const BranchSet& branches);
  /// Returns the piece's bytes, or nullopt if they are damaged or have been evicted meanwhile.
  [[nodiscard]] std::optional<std::string> read(const std::string& source, const Piece& piece) const;
  /// Like read(), but for a column, which it maps.
  std::optional<SharedBytes> map(const std::string& source, const Piece& piece);
  bool still_holds(const Piece& piece);
  /// Returns whether any piece's source starts with `prefix`.
  bool has_sources(const std::string& prefix);
  HeatMap heat(const std::string& source);
  std::vector<StoredSelection> selections(const std::string& source);
  std::optional<StoredDescription> description(const std::string& key);
  /// The bytes that pieces may take in all.
  [[nodiscard]] static std::uint64_t room_for_pieces(std::uint64_t limit_bytes);
  /// The size at which a segment file is full.
  [[nodiscard]] static std::uint64_t max_file_bytes(std::uint64_t limit_bytes);

  /// Applies `update` in one transaction, admitting and evicting pieces.
  Refused record(const CacheUpdate& update);
  CacheStats stats();
  void clear();

  /// Returns the ids of the catalog's rows that pieces() could not decode, and skipped.
  [[nodiscard]] const std::vector<std::uint64_t>& damaged_pieces() const { return damaged_pieces_; }
  [[nodiscard]] bool saw_damaged_row() const { return saw_damaged_selection_ || saw_damaged_description_; }

 private:
  struct Candidate;

  [[nodiscard]] std::uint64_t share_of_limit(double share) const {
    return static_cast<std::uint64_t>(share * static_cast<double>(limit_bytes_));
  }
  void update_heat(const std::string& source, const EntryRanges& asked, const CacheUpdate& update, double clock,
                   std::vector<Candidate>& candidates);
  double clock();
  std::uint64_t catalog_bytes();
  HeatMap heat(const std::string& source, double clock);
  Refused admit(std::vector<Candidate> offers);
  void store(const std::vector<Candidate>& admitted, SegmentFiles& files);
  void compact(SegmentFiles& files, std::uint64_t needed_bytes);
  /// Deletes the oldest rows of a table, until those that are left take at most `max_bytes` with their `column`.
  void trim(std::string_view table, std::string_view column, std::uint64_t max_bytes);
  void store_selections(const CacheUpdate& update);
  void store_descriptions(const CacheUpdate& update);

  std::filesystem::path folder_;
  std::uint64_t limit_bytes_;
  Database database_;
  std::vector<std::uint64_t> damaged_pieces_;
  bool saw_damaged_selection_ = false;
  bool saw_damaged_description_ = false;
  /// The segment files that have been mapped since the last record(), by number.
  std::map<std::uint64_t, SharedBytes> mapped_;
};

}  // namespace skimdex::cache
