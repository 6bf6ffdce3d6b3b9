// Reads the bytes of a source in a worker. ROOT reads through this too, never through its own plug-ins, so that every
// byte is checked against the same checksums and, if it is remote, passes through the same cache.
#pragma once

#include <memory>

#include "base/file.h"
#include "skimdex/cache.h"
#include "tag_index/block_checksums.h"

class TFile;

namespace skimdex::net {
class CachedFile;
class RemoteFile;
}  // namespace skimdex::net

namespace skimdex::rootio {

class SourceReader {
 public:
  /// Opens the file. Errors give only the cause, and the caller adds the file's name.
  explicit SourceReader(std::string address);
  ~SourceReader();

  /// Returns the file's status at the time of opening.
  [[nodiscard]] const LocalStatus& status() const { return status_; }

  /// Makes later reads verify the known checksums of `source`, and record the others.
  void check_against(const SourceRef& source);
  /// Like check_against(), but also uses and extends this user's log of the checksums first seen for a remote file.
  void check_against_first_reads(const SourceRef& source);
  /// Returns null unless reads are checked against checksums.
  [[nodiscard]] const tag_index::BlockChecksums* checksums() const { return checksums_ ? &*checksums_ : nullptr; }

  /// The range must lie inside the file.
  void read(std::uint64_t position, std::span<char> bytes);
  /// Reads blocks from the file itself, bypassing the cache, only to verify or record their checksums.
  void read_through(tag_index::BlockChecksums::Blocks which);
  /// Returns a TFile that reads through this object, and must be destroyed before it.
  std::unique_ptr<TFile> open_for_root();

 private:
  void read_unchecked(std::uint64_t position, std::span<char> bytes);
  /// Runs `work(reader)`, and remembers a failure for propagate_read_errors().
  template <typename Work>
  void with_reader(const Work& work);
  void bypass_cache();

  std::string address_;
  LocalStatus status_;
  /// Exactly one of these three is open.
  Descriptor local_;
  std::unique_ptr<net::CachedFile> cached_;
  std::unique_ptr<net::RemoteFile> uncached_;
  std::optional<tag_index::BlockChecksums> checksums_;
  /// Empty unless check_against_first_reads() was called.
  std::string first_reads_path_;
};

/// Runs `work`. If reading a source failed meanwhile, throws that failure in place of any other outcome, because ROOT
/// and the decoders would mistake it for other damage, or ignore it.
void propagate_read_errors(const std::function<void()>& work);

/// Runs a task under propagate_read_errors(). New blocks and first-read checksums are saved only if it succeeds.
void run_with_block_cache(const CacheOptions& cache, const std::function<void()>& task);

}  // namespace skimdex::rootio
