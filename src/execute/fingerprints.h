// Ids that were guessed from their names may lack a field, so that different events seem to share one. A fingerprint, a
// hash of other columns, tells such events apart.
#pragma once

#include "execute/query.h"
#include "query/id_groups.h"

namespace skimdex {

using EventFeed = std::function<void(const MatchVisitor&)>;

/// Where the ids were guessed, the names of the columns that are further fields of an id, such as `__experiment__`.
std::vector<std::string> further_id_fields(const Query& query);

/// The names of all columns that the files of these events share, and that `query` can read.
std::vector<std::string> shared_columns(const Query& query, const EventSet& events);

/// Adds the events of `feed` to one side of `groups`. With `columns`, those give their fingerprints, which `groups`
/// must use.
void add_events(Query& query, const EventFeed& feed, const std::vector<std::string>& columns, IdGroups& groups,
                std::size_t side = 0);

}  // namespace skimdex
