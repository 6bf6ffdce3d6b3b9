// Sources on servers and in packs, as a worker reads them: through one block cache, and never through ROOT's plug-ins.
#pragma once

#include <memory>

#include "base/source.h"
#include "skimdex/cache.h"

class TFile;

namespace skimdex {

class CachedFile;
class RemoteFile;

class RemoteSource {
 public:
  explicit RemoteSource(const std::string& address);
  ~RemoteSource();

  [[nodiscard]] const FileStamp& stamp() const;
  /// The range must lie inside the file.
  void read(std::uint64_t position, std::span<char> bytes);
  /// It must go before this object does.
  std::unique_ptr<TFile> open_for_root();

 private:
  /// One of the two is set. A pack on this machine needs no cache.
  std::unique_ptr<CachedFile> file_;
  std::unique_ptr<RemoteFile> near_file_;
};

/// Runs `work`. If a read of a remote source failed in it, throws that failure, whatever ROOT and the readers have made
/// of it: they would take it for damage, or pass over it.
void minding_remote_reads(const std::function<void()>& work);

/// The same for a whole task, whose new blocks go to this cache only if it succeeds.
void run_with_block_cache(const CacheOptions& cache, const std::function<void()>& task);

}  // namespace skimdex
