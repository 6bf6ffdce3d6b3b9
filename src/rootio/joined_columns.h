// Presents a joined tree in the order of one file's events.
#pragma once

#include "rootio/event_columns.h"
#include "rootio/joined_tree.h"
#include "tasks/join_messages.h"

namespace skimdex::rootio {

/// Adds the joins of a file that is being indexed, whose matches are those of `scanned`.
void add_new_joins(EventColumns& columns, const std::vector<std::shared_ptr<JoinedTree>>& trees,
                   const std::vector<std::string>& match_paths, const tasks::ScannedFile& scanned);

/// Adds the joins of a file of a dataset, whose matches are tags. Throws if those are for other files of a join.
void add_stored_joins(EventColumns& columns, const tag_index::JoinPlace& place, JoinedTrees& trees);

}  // namespace skimdex::rootio
