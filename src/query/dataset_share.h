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

  /// Whether it has the side trees of a file, or some of its events, which lie at `positions`.
  [[nodiscard]] bool touches(std::uint64_t number, EventRange positions) const {
    return (number >= files.begin && number < files.end) ||
           std::max(positions.begin, events.begin) < std::min(positions.end, events.end);
  }
  /// Returns a range that has the numbers of all files that it touches.
  [[nodiscard]] EntryRange files_touched(const tag_index::Snapshot& snapshot) const;
};

/// Shards get about the same number of events. They hold whole files, unless there are fewer files than shards.
DatasetShare share_of_shard(const tag_index::Snapshot& snapshot, Shard shard);
/// Divides a share between its files, into at most `count` shares of about the same number of events.
std::vector<DatasetShare> divide_share(const tag_index::Snapshot& snapshot, const DatasetShare& whole,
                                       std::uint64_t count);
/// Whether a file has events both inside and outside of the range.
bool divides_files(const tag_index::Snapshot& snapshot, EventRange events);

}  // namespace skimdex::query
