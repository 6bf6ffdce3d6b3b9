// The folder that all commands of one user share: events in packs, and a catalog in SQLite, whose write lock guards
// both.
#pragma once

#include "cache/cells.h"
#include "cache/database.h"
#include "cache/packs.h"
#include "skimdex/cache.h"

namespace skimdex {

/// Absent for all branches.
using BranchSet = std::optional<BranchNumbers>;

/// Events of one tree that were fetched together, as one packed chunk. They are evicted together too.
struct Piece {
  std::uint64_t id = 0;
  EntryRanges entries;
  BranchSet branches;
  PackPlace place;
  std::uint64_t size = 0;
  /// Of the bytes and of what they are said to be, so that a damaged catalog cannot pass them off as others.
  std::uint64_t seal = 0;
  /// The log of the mean heat of its events, plus the clock: the order of any two ranks then holds as time passes.
  double rank = 0;
};

/// The entries of one file that passed a cut.
struct StoredSelection {
  /// Sorted digests of the operands of the cut's outermost &&.
  std::vector<std::string> terms;
  std::string packed_entries;
  bool paired_unevenly = false;

  SKIMDEX_FIELDS(terms, packed_entries, paired_unevenly)
};

/// What a command has done since it last told the cache. Maps go by the key of a source.
struct CacheNews {
  struct Offer {
    Frame frame;
    BranchSet branches;
  };

  std::map<std::string, EntryRanges> asked;
  std::multimap<std::string, Offer> offers;
  std::multimap<std::string, StoredSelection> selections;
  std::vector<std::uint64_t> pieces_hit;
  std::vector<std::uint64_t> pieces_damaged;
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  /// The bytes that age all earlier uses.
  std::uint64_t traffic_bytes = 0;
  /// How many uses each of `asked` counts as.
  double uses = 1;
  bool pins = false;
};

/// Any method may throw, and the object is then of no more use.
class DiskCache {
 public:
  DiskCache(std::filesystem::path folder, std::uint64_t limit_bytes);

  /// Deletes the catalog and the packs, whatever their state.
  static void erase(const std::filesystem::path& folder);

  /// Those that may hold some of `entries` with all of `branches`, the fullest and hottest first.
  std::vector<Piece> pieces(const std::string& source, const EntryRanges& entries, const BranchSet& branches);
  /// Nothing if they are damaged, or have been evicted meanwhile.
  [[nodiscard]] std::optional<std::string> read(const std::string& source, const Piece& piece) const;
  bool still_holds(const Piece& piece);
  std::vector<StoredSelection> selections(const std::string& source);

  /// Admits and evicts. Returns the number of offered events that it did not keep.
  std::uint64_t record(const CacheNews& news);
  CacheStats stats();
  void clear();

  /// Rows that were found damaged and passed over.
  [[nodiscard]] const std::vector<std::uint64_t>& damaged_pieces() const { return damaged_pieces_; }
  [[nodiscard]] bool saw_damaged_selection() const { return saw_damaged_selection_; }

 private:
  struct Candidate;

  [[nodiscard]] std::uint64_t share_of_limit(double share) const {
    return static_cast<std::uint64_t>(share * static_cast<double>(limit_bytes_));
  }
  void warm(const std::string& source, const EntryRanges& asked, const CacheNews& news, double clock,
            std::vector<Candidate>& candidates);
  std::uint64_t admit(std::vector<Candidate> candidates, bool pins);
  void reclaim(Packs& packs, std::uint64_t needed_bytes);
  void remember(const CacheNews& news);

  std::filesystem::path folder_;
  std::uint64_t limit_bytes_;
  Database database_;
  std::vector<std::uint64_t> damaged_pieces_;
  bool saw_damaged_selection_ = false;
};

}  // namespace skimdex
