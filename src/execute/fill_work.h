// The worker that reads columns from a file also fills the sinks with them, and so sends back only sums.
#pragma once

#include "aggregate/sinks.h"
#include "query/event_set.h"

namespace skimdex::execute {

/// All that a worker needs beside its ReadTask. It opens no manifest, and so holds no version of the dataset.
struct FillWork {
  /// For the `entries` that start with the matches `first`. `sets` are those of the cut and of each step.
  static FillWork of(const tag_index::Snapshot& snapshot, const aggregate::SinkLayout& layout,
                     const query::SchemaColumns& columns, std::span<const query::EventSet> sets,
                     const query::Matches& first, const EntryRanges& entries);

  aggregate::SinkLayout layout;
  query::SchemaColumns columns;
  /// The address of the dataset and the name of the segment, or both empty if no column uses a tag.
  std::string dataset;
  std::string segment;
  /// These two place the first entry, as in Matches.
  std::uint32_t first_block = 0;
  std::int64_t entry_offset = 0;
  std::uint64_t file_entries = 0;
  /// For each block, the masks of the sets.
  std::map<std::uint32_t, std::vector<Buffer<std::uint64_t>>> masks;
  SKIMDEX_FIELDS(layout, columns, dataset, segment, first_block, entry_offset, file_entries, masks)
};

/// Does FillWork in a worker. Many tasks in a row need the same segment, so it keeps the last one open.
class FillWorker {
 public:
  /// Does the FillWork of `task` with the columns that were `read`, and returns the encoded state of each sink.
  std::string fill(const tasks::ReadTask& task, const tasks::ReadReply& read, const tasks::BlockCachePlace& cache);

 private:
  std::shared_ptr<const tag_index::Segment> segment_of(const FillWork& work, const tasks::BlockCachePlace& cache);

  std::string segment_address_;
  std::shared_ptr<storage::Store> store_;
  std::shared_ptr<const tag_index::Segment> segment_;
};

}  // namespace skimdex::execute
