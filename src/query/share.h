// Dividing a dataset among jobs, or among the parts of a skim.
#pragma once

#include "query/event_set.h"
#include "skimdex/cut.h"

namespace skimdex::query {

struct Share {
  EventRange events;
  /// The numbers of the files whose side trees go with these events.
  EntryRange files;

  SKIMDEX_FIELDS(events, files)
};

/// For each file number, the place of its first event; and then the number of events.
std::vector<std::uint64_t> file_starts(const tag_index::Snapshot& snapshot);

/// Shares have about the same number of events. They hold whole files, unless there are fewer files than shares.
Share share_of(const tag_index::Snapshot& snapshot, Shard shard);

/// Whether the share has some events, or the side trees, of a file.
bool touches(const Share& share, std::span<const std::uint64_t> file_starts, std::uint64_t number);

bool divides_files(const tag_index::Snapshot& snapshot, Shard shard);

}  // namespace skimdex::query
