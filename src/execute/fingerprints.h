// Ids that were guessed from their names may lack a field, so that different events seem to share one. A fingerprint, a
// hash of other columns, tells such events apart.
#pragma once

#include "execute/executor.h"
#include "query/id_groups.h"

namespace skimdex::execute {

/// Throws if the cut has a shard, since the copies of an event may lie in any.
void require_no_shard(const Cut& cut);

/// Where the ids were guessed, returns the columns that are further fields of an id, such as `__experiment__`.
std::vector<std::string> further_id_fields(const tag_index::Snapshot& snapshot);

/// Returns the names of all readable columns that the files of these events share.
std::vector<std::string> shared_columns(const query::EventSet& events);

/// Adds events to one side of `groups`. Any `columns` give their fingerprints, which `groups` must then use.
void add_events(Executor& executor, const EventChoice& events, const std::vector<std::string>& columns,
                query::IdGroups& groups, std::size_t side = 0);

}  // namespace skimdex::execute
