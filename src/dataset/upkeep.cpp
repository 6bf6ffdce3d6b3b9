// The verbs that maintain a dataset's versions and segments.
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
  const std::shared_ptr<storage::Store> store = tag_index::open_existing(dataset);
  const tag_index::Snapshot snapshot(store);
  const tag_index::Inventory inventory = tag_index::read_inventory(&snapshot);
  const std::vector<tag_index::Merge> merges = tag_index::plan_merges(*store, inventory);
  RunOptions few = run;
  few.threads = std::min<unsigned>(tasks::thread_count(run), kMaxMergesAtOnce);
  CompactReport report{snapshot.version(), inventory.segments.size(), inventory.segments.size()};
  std::uint64_t files = 0;
  for (const tag_index::Merge& merge : merges) files += merge.size();
  std::uint64_t files_done = 0;
  std::mutex mutex;
  for (std::size_t first = 0; first < merges.size(); first += kMergesInCommit) {
    std::vector<tag_index::MergeResult> results(std::min(kMergesInCommit, merges.size() - first));
    tasks::parallel_for_each(results.size(), few, [&](std::size_t i) {
      results[i] = tag_index::run_merge(*store, inventory, merges[first + i], [&] { throw_if_cancelled(run); });
      const std::scoped_lock lock(mutex);
      report_progress(run, "merging", files_done += merges[first + i].size(), files);
    });
    report.version = tag_index::commit(store, "compact", [&](tag_index::Inventory& latest) {
      for (const tag_index::MergeResult& merged : results) merged.apply(latest);
      std::set<std::string_view> segments;
      for (const tag_index::FileRecord& file : latest.files) {
        for (const tag_index::Span& span : file.spans) segments.insert(span.segment);
      }
      report.segments_after = segments.size();
    });
  }
  return report;
}

PruneReport prune(const std::string& dataset, std::uint64_t keep, const RunOptions& run) {
  if (keep == 0) fail(ErrorCode::kBadRequest, "at least one version must be kept");
  return tag_index::prune_store(tag_index::open_existing(dataset), keep, run);
}

std::vector<VersionDescription> versions(const std::string& dataset) {
  std::vector<VersionDescription> all;
  if (net::is_url(dataset)) {
    for (const execute::VersionsCall::Version& told :
         execute::Remote::at(dataset, 0).ask(execute::VersionsCall(), {})) {
      all.push_back({all.size() + 1, told.is_expired, std::chrono::sys_seconds(std::chrono::seconds(told.made)),
                     told.command, told.files, told.events});
    }
    return all;
  }
  const std::shared_ptr<storage::Store> store = tag_index::open_existing(dataset);
  for (std::uint64_t version = 1, latest = tag_index::latest_version(*store); version <= latest; ++version) {
    const std::optional<tag_index::Manifest> manifest = tag_index::find_manifest(*store, version);
    const tag_index::Manifest& known = manifest ? *manifest : tag_index::Manifest();
    all.push_back({version, !manifest, std::chrono::sys_seconds(std::chrono::seconds(known.made)), known.command,
                   known.files, known.events()});
  }
  return all;
}

}  // namespace skimdex
