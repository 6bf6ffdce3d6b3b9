#include "ingest/compact.h"

#include "base/report.h"
#include "tag_index/compaction.h"
#include "tasks/parallel.h"

namespace skimdex::ingest {
namespace {

/// Each merge holds a segment in memory.
constexpr unsigned kMaxMergesAtOnce = 4;
/// Bounds what a kill loses, and keeps new segments too young to be pruned.
constexpr std::size_t kMergesInCommit = 256;

}  // namespace

std::uint64_t merge_segments(const std::shared_ptr<storage::Store>& store, const tag_index::Snapshot& snapshot,
                             EntryRange numbers, const RunOptions& run) {
  const std::vector<tag_index::Merge> merges = tag_index::plan_merges(snapshot, numbers);
  RunOptions few = run;
  few.threads = std::min<unsigned>(tasks::thread_count(run), kMaxMergesAtOnce);
  std::uint64_t files = 0;
  for (const tag_index::Merge& merge : merges) files += merge.size();
  std::uint64_t files_done = 0;
  std::uint64_t version = snapshot.version();
  std::mutex mutex;
  for (std::size_t first = 0; first < merges.size(); first += kMergesInCommit) {
    std::vector<tag_index::MergeResult> results(std::min(kMergesInCommit, merges.size() - first));
    tasks::parallel_for_each(results.size(), few, [&](std::size_t i) {
      results[i] = tag_index::run_merge(*store, snapshot, merges[first + i], [&] { throw_if_cancelled(run); });
      const std::scoped_lock lock(mutex);
      report_progress(run, "merging", files_done += merges[first + i].size(), files);
    });
    version = tag_index::commit(store, "compact", [&](tag_index::Inventory& latest) {
      for (const tag_index::MergeResult& merged : results) merged.apply(latest);
    });
  }
  return version;
}

}  // namespace skimdex::ingest
