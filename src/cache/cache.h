#pragma once

#include "cache/disk_cache.h"
#include "cache/ram_cache.h"
#include "skimdex/run_options.h"

namespace skimdex {

/// Names one tree, or other part, of one state of one file. What was read against a file's checksums never shares a
/// name with what was read without them.
std::string cache_key(const SourceRef& source, const std::string& part);
/// The same for an object that is known only by its address and stamp.
std::string cache_key(const std::string& address, const FileStamp& stamp, const std::string& part);

/// One verb's use of the cache. Whatever goes wrong with that costs hits and gives a notice, but never throws.
/// Callers check that a source is unchanged. Not thread-safe.
class Cache {
 public:
  using HitVisitor = std::function<void(const std::string& packed_chunk, EntryRanges entries)>;

  /// Opens nothing yet. The arguments must outlive this object.
  Cache(const RunOptions& run, RamCache& ram) : run_(run), ram_(ram) {}

  /// 0 if the cache is off.
  std::uint64_t limit_bytes();

  /// Hands over the chunks that hold some of `wanted`, up to `most_bytes` of them, and returns the other entries.
  EntryRanges find(const std::string& source, const EntryRanges& wanted, const BranchSet& branches,
                   const HitVisitor& on_hit, std::uint64_t most_bytes = UINT64_MAX);
  /// Events that were fetched. The frame's file must stay until flush().
  void offer(const std::string& source, Frame frame, BranchSet branches);

  /// Events that were missed, and will not be offered.
  void forgo(std::uint64_t events) { events_refused_ += events; }

  struct Recalled {
    /// No other entry passes.
    EntryRanges entries;
    /// And all these do.
    bool is_exact = false;
    bool paired_unevenly = false;
  };
  /// From the remembered cuts whose terms are all among the sorted `terms`.
  std::optional<Recalled> recall(const std::string& source, const std::vector<std::string>& terms);
  void remember(const std::string& source, StoredSelection selection);

  /// Makes the events that follow count as used several times, or be pinned.
  void favour(bool pin);
  [[nodiscard]] bool has_offers() const { return !news_.offers.empty(); }
  /// Makes all the above last.
  void flush();
  /// Events that were missed and are still not cached, up to the last flush().
  [[nodiscard]] std::uint64_t events_refused() const { return events_refused_; }

 private:
  /// Calls `work(disk)` unless the cache is off, and turns it off if that fails.
  template <typename Work>
  void with_disk(const Work& work);
  RamCache::Bytes load(const std::string& source, const Piece& piece);
  void note_asked(const std::string& source, const EntryRanges& entries, std::uint64_t bytes);
  void note_growth(std::uint64_t bytes);

  const RunOptions& run_;
  RamCache& ram_;
  std::optional<std::uint64_t> limit_bytes_;
  std::filesystem::path folder_;
  std::optional<DiskCache> disk_;
  bool has_started_afresh_ = false;
  bool has_told_of_damage_ = false;
  CacheNews news_;
  std::uint64_t news_bytes_ = 0;
  std::uint64_t traffic_bytes_ = 0;
  std::uint64_t events_refused_ = 0;
};

}  // namespace skimdex
