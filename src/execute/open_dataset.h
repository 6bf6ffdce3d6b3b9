#pragma once

#include "base/file.h"
#include "cache/ram_cache.h"
#include "cache/warm_chunks.h"
#include "execute/claims.h"
#include "skimdex/dataset.h"
#include "tag_index/snapshot.h"
#include "tasks/worker_pool.h"

namespace skimdex {

class Remote;

/// What verbs leave for later ones. A server has one for all its datasets.
struct Resources {
  RamCache pieces;
  /// Of served files, by when they were last used.
  RamCache blocks;
  std::atomic<std::uint64_t> block_uses = 0;
  /// Only a server has them.
  std::optional<SharedChunks> shared_chunks;
  Claims claims;
  IdleWorkers workers;
  /// Events that fetches have found in the cache, and have had to get from the sources or a server.
  std::atomic<std::uint64_t> events_from_cache = 0;
  std::atomic<std::uint64_t> events_fetched = 0;
};

struct Dataset::State {
  static Dataset wrap(std::shared_ptr<State> state) { return Dataset(std::move(state)); }
  static State& of(const Dataset& dataset) { return *dataset.state_; }

  /// Throws ErrorCode::kSourceChanged unless the files with these numbers are as they were indexed.
  void require_unchanged(const std::vector<std::uint64_t>& numbers, const RunOptions& run) const;
  /// Tells of files that failed, and of those in a bounded sample that have changed. Returns the sorted numbers of the
  /// latter. A server tells its clients itself.
  std::vector<std::uint64_t> notify_gaps(const RunOptions& run) const;
  /// The same for the changed ones among these.
  std::vector<std::uint64_t> notify_changed(const std::vector<std::uint64_t>& numbers, const RunOptions& run) const;

  /// As the user named it, without a version.
  std::string name;
  /// Holds the index of files that are read directly.
  std::optional<ScratchFolder> scratch;
  std::shared_ptr<const Snapshot> snapshot;
  /// What notify_gaps() returned when it was opened.
  std::vector<std::uint64_t> files_told_of;
  /// Set for a served dataset. The addresses of its sources then mean nothing here.
  std::shared_ptr<const Remote> remote;
  std::shared_ptr<Resources> resources = std::make_shared<Resources>();
  /// Called before a verb takes its first worker. It may wait, or throw.
  std::function<void()> before_workers;
  /// The same skim must then give the same bytes, whatever the cache holds; and it need not survive a power cut.
  bool writes_for_server = false;
};

/// Takes "@N" off the end of `name`.
std::optional<std::uint64_t> take_version(std::string& name);

}  // namespace skimdex
