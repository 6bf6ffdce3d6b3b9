// The bytes of a source, as a worker reads them. ROOT reads through this too, and never through its own plug-ins, so
// that every byte passes the same checksums and, if it is remote, the same cache.
#pragma once

#include <memory>

#include "base/file.h"
#include "skimdex/cache.h"
#include "tag_index/block_checksums.h"

class TFile;

namespace skimdex {

class CachedFile;
class RemoteFile;

class SourceReader {
 public:
  /// Throws with the bare cause.
  explicit SourceReader(std::string address);
  ~SourceReader();

  /// At the time of opening.
  [[nodiscard]] const LocalStatus& status() const { return status_; }

  /// Has later reads verify the checksums that are known of `source`, and learn the others.
  void check_against(const SourceRef& source);
  /// For a file on a server, also verifies against this user's first reads, and adds to them.
  void check_against_first_reads(const SourceRef& source);
  /// Null unless reads are checked.
  [[nodiscard]] const BlockChecksums* checksums() const { return checksums_ ? &*checksums_ : nullptr; }

  /// The range must lie inside the file.
  void read(std::uint64_t position, std::span<char> bytes);
  /// Reads blocks from the file itself, and not from a cache, for their checksums alone.
  void read_through(BlockChecksums::Blocks which);
  /// It must go before this object does.
  std::unique_ptr<TFile> open_for_root();

 private:
  void read_unchecked(std::uint64_t position, std::span<char> bytes);
  /// Runs `work(reader)`, and remembers a failure for minding_failed_reads().
  template <typename Work>
  void with_reader(const Work& work);
  void bypass_cache();

  std::string address_;
  LocalStatus status_;
  /// One of these three is open.
  Descriptor local_;
  std::unique_ptr<CachedFile> cached_;
  std::unique_ptr<RemoteFile> uncached_;
  std::optional<BlockChecksums> checksums_;
  /// Empty unless first reads are noted.
  std::string first_reads_path_;
};

/// Runs `work`. If a read of a source failed in it, throws that failure, whatever ROOT and the readers have made of it:
/// they would take it for damage of another kind, or pass over it.
void minding_failed_reads(const std::function<void()>& work);

/// The same for a whole task. Only if it succeeds do its new blocks go to this cache, and its first reads on record.
void run_with_block_cache(const CacheOptions& cache, const std::function<void()>& task);

}  // namespace skimdex
