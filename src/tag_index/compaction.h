#pragma once

#include "tag_index/indexer.h"
#include "tag_index/inventory.h"

namespace skimdex::tag_index {

/// The numbers of consecutive files whose tags are to be rewritten into new segments.
using Merge = std::vector<std::uint64_t>;

/// Plans merges after which no two neighbouring segments of one schema are both under half full, and no segment has
/// unused rows. It looks only at the files `numbers`. Files that lack the dataset's current tags are left as they are.
std::vector<Merge> plan_merges(const Snapshot& snapshot, EntryRange numbers = kEverything,
                               Indexer::Limits limits = Indexer::kDefaultLimits);

/// Returns the last files of a growing dataset, if their segments are due to be merged, and else none. If each commit
/// is followed by these merges, few small segments remain, and an event is rewritten only a few times.
EntryRange files_due_for_merging(const Snapshot& snapshot);

struct MergeResult {
  struct File {
    std::uint64_t number = 0;
    std::vector<Span> old_spans;
    std::string schema;
    std::vector<Span> spans;
  };

  std::vector<File> files;
  std::vector<SegmentInfo> segments;
  std::map<std::string, Schema> schemas;

  /// Applies the merge to any version. Files that another writer has since re-indexed or removed are left alone.
  void apply(Inventory& inventory) const;
};

/// Writes the new segments of one merge, without committing them.
MergeResult run_merge(storage::Store& store, const Snapshot& snapshot, const Merge& merge, const Heartbeat& heartbeat,
                      Indexer::Limits limits = Indexer::kDefaultLimits);

}  // namespace skimdex::tag_index
