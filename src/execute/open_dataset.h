#pragma once

#include "cache/ram_cache.h"
#include "cache/warm_chunks.h"
#include "execute/claims.h"
#include "ingest/bare_files.h"
#include "skimdex/cut.h"
#include "skimdex/description.h"
#include "tag_index/snapshot.h"
#include "tasks/worker_pool.h"

namespace skimdex::execute {

class Remote;

/// What one verb leaves for the next: caches in memory, and idle workers. All datasets of a server share one.
struct Resources {
  cache::RamCache pieces;
  /// Blocks of served files, ranked by when they were last used.
  cache::RamCache blocks;
  std::atomic<std::uint64_t> block_uses = 0;
  /// Only a server has them.
  std::optional<cache::SharedChunks> shared_chunks;
  Claims claims;
  tasks::IdleWorkers workers;
  /// The events that were found in the cache, and those that had to come from the sources or a server.
  std::atomic<std::uint64_t> events_from_cache = 0;
  std::atomic<std::uint64_t> events_fetched = 0;
};

/// One version of a dataset, and where it lives. The public Dataset wraps one. Copies share the version.
struct OpenDataset {
  /// Returns a copy whose expressions have what `language` adds. Throws if a definition is wrong.
  [[nodiscard]] OpenDataset with_language(const expr::RequestLanguage& language) const;
  /// Files that are read directly have no index of their ids until a verb needs one. This returns a copy that has it.
  [[nodiscard]] OpenDataset with_ids(const RunOptions& run) const;
  /// Returns a copy that has what `cut` needs: a mask needs the ids.
  [[nodiscard]] OpenDataset for_cut(const Cut& cut, const RunOptions& run) const {
    return cut.mask ? with_ids(run) : *this;
  }
  /// The number that users know the version by. It is 0 where files are read directly.
  [[nodiscard]] std::uint64_t version() const { return bare_files ? 0 : snapshot->version(); }
  [[nodiscard]] std::vector<PluginDescription> plugins() const;

  /// Throws ErrorCode::kSourceChanged unless the files with these numbers are as they were indexed.
  void require_unchanged(const std::vector<std::uint64_t>& numbers, const RunOptions& run) const;
  /// Warns of files that failed to be indexed, and of changed files among a bounded sample. Returns the sorted numbers
  /// of the changed ones. It does nothing for a served dataset, whose server sends these warnings.
  [[nodiscard]] std::vector<std::uint64_t> warn_of_gaps(const RunOptions& run) const;
  /// Warns of the changed files among `numbers`, and returns their sorted numbers.
  [[nodiscard]] std::vector<std::uint64_t> warn_of_changed(const EntryRanges& numbers, const RunOptions& run) const;

  /// The address as the user gave it, without a version.
  std::string name;
  /// Set for files that are read directly.
  std::shared_ptr<ingest::BareFiles> bare_files;
  std::shared_ptr<const tag_index::Snapshot> snapshot;
  /// What warn_of_gaps() returned when the dataset was opened.
  std::vector<std::uint64_t> files_warned_of;
  /// Set for a served dataset. The addresses of its sources then mean nothing on this machine.
  std::shared_ptr<const Remote> remote;
  std::shared_ptr<Resources> resources = std::make_shared<Resources>();
  /// Called before a verb takes its first worker. It may wait, or throw.
  std::function<void()> before_workers;
  /// In a server, the same skim must give the same bytes whatever the cache holds, and need not survive a power cut.
  /// Results have a lower limit there.
  bool is_in_server = false;
};

/// Takes "@N" off the end of `name`, and returns N.
std::optional<std::uint64_t> take_version(std::string& name);

}  // namespace skimdex::execute
