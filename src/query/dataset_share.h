// Dividing a dataset among jobs, or among the parts of a skim.
#pragma once

#include "query/event_set.h"
#include "skimdex/cut.h"

namespace skimdex::query {

struct DatasetShare {
  EventRange events;
  /// The numbers of the files whose side trees go with these events.
  EntryRange files;

  SKIMDEX_FIELDS(events, files)
};

/// Returns the position of each file's first event, by file number, followed by the total number of events.
std::vector<std::uint64_t> file_starts(const tag_index::Snapshot& snapshot);

/// Shards get about the same number of events. They hold whole files, unless there are fewer files than shards.
DatasetShare share_of_shard(const tag_index::Snapshot& snapshot, Shard shard);

/// Whether the share has some events, or the side trees, of a file.
bool touches(const DatasetShare& share, std::span<const std::uint64_t> file_starts, std::uint64_t number);

bool divides_files(const tag_index::Snapshot& snapshot, Shard shard);

}  // namespace skimdex::query
