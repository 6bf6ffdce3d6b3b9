// The verbs that tend a dataset's versions and segments.
#include "skimdex/upkeep.h"

#include "base/report.h"
#include "client/client.h"
#include "execute/remote.h"
#include "tag_index/compaction.h"
#include "tag_index/prune.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

/// Each merge holds a segment in memory.
constexpr unsigned kMaxMergesAtOnce = 4;
/// Bounds what a kill loses, and keeps new segments too young to be pruned.
constexpr std::size_t kMergesInCommit = 256;

}  // namespace

CompactReport compact(const std::string& dataset, const RunOptions& run) {
  const std::shared_ptr<Store> store = open_existing(dataset);
  const Snapshot snapshot(store);
  const Inventory inventory = read_inventory(&snapshot);
  const std::vector<Merge> merges = plan_merges(*store, inventory);
  RunOptions few = run;
  few.threads = std::min<unsigned>(thread_count(run), kMaxMergesAtOnce);
  CompactReport report{snapshot.version(), inventory.segments.size(), inventory.segments.size()};
  std::uint64_t files = 0;
  for (const Merge& merge : merges) files += merge.size();
  std::uint64_t files_done = 0;
  std::mutex mutex;
  for (std::size_t first = 0; first < merges.size(); first += kMergesInCommit) {
    std::vector<MergeResult> results(std::min(kMergesInCommit, merges.size() - first));
    parallel_for_each(results.size(), few, [&](std::size_t i) {
      results[i] = run_merge(*store, inventory, merges[first + i], [&] { throw_if_cancelled(run); });
      const std::scoped_lock lock(mutex);
      report_progress(run, "merging", files_done += merges[first + i].size(), files);
    });
    report.version = commit(store, "compact", [&](Inventory& latest) {
      for (const MergeResult& merged : results) merged.apply(latest);
      std::set<std::string_view> segments;
      for (const FileRecord& file : latest.files) {
        for (const Span& span : file.spans) segments.insert(span.segment);
      }
      report.segments_after = segments.size();
    });
  }
  return report;
}

PruneReport prune(const std::string& dataset, std::uint64_t keep, const RunOptions& run) {
  if (keep == 0) fail(ErrorCode::kBadRequest, "at least one version must be kept");
  return prune_store(open_existing(dataset), keep, run);
}

std::vector<VersionDescription> versions(const std::string& dataset) {
  std::vector<VersionDescription> all;
  if (is_url(dataset)) {
    for (const VersionsCall::Version& told : Remote::at(dataset, 0).ask(VersionsCall(), {})) {
      all.push_back({all.size() + 1, told.is_expired, std::chrono::sys_seconds(std::chrono::seconds(told.made)),
                     told.command, told.files, told.events});
    }
    return all;
  }
  const std::shared_ptr<Store> store = open_existing(dataset);
  for (std::uint64_t version = 1, latest = latest_version(*store); version <= latest; ++version) {
    const std::optional<Manifest> manifest = find_manifest(*store, version);
    const Manifest& known = manifest ? *manifest : Manifest();
    all.push_back({version, !manifest, std::chrono::sys_seconds(std::chrono::seconds(known.made)), known.command,
                   known.files, known.events()});
  }
  return all;
}

}  // namespace skimdex
