#pragma once

#include "tag_index/indexer.h"
#include "tag_index/inventory.h"

namespace skimdex {

/// The numbers of files that follow each other, and whose tags would be better off in new segments.
using Merge = std::vector<std::uint64_t>;

/// Afterwards no two neighbours of one schema are both less than half full, and no segment has rows of no file. Files
/// that lack the dataset's present tags are left as they are.
std::vector<Merge> plan_merges(const Store& store, const Inventory& inventory,
                               Indexer::Limits limits = Indexer::kDefaultLimits);

struct Merged {
  struct File {
    std::uint64_t number = 0;
    std::vector<Span> old_spans;
    std::string schema;
    std::vector<Span> spans;
  };

  std::vector<File> files;
  std::vector<SegmentInfo> segments;
  std::map<std::string, Schema> schemas;

  /// To any version. Files that another writer has renewed or removed meanwhile stay as that left them.
  void apply(Inventory& inventory) const;
};

/// Writes the new segments.
Merged run_merge(Store& store, const Inventory& inventory, const Merge& merge, const Heartbeat& heartbeat,
                 Indexer::Limits limits = Indexer::kDefaultLimits);

}  // namespace skimdex
