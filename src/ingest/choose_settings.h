#pragma once

#include "ingest/friends.h"
#include "skimdex/index.h"
#include "tasks/task_queue.h"

namespace skimdex::ingest {

/// Returns the settings of `inventory` with `options` applied. What neither gives is found by reading some of the files
/// at `addresses`. Throws if the options are wrong, the tree is unclear, or no file has one.
tag_index::Settings choose_settings(const tag_index::Inventory& inventory, const IndexOptions& options,
                                    std::span<const std::string> addresses, const FriendPairing& pairing,
                                    std::vector<tag_index::Join> joins, tasks::WorkerPool& workers);

}  // namespace skimdex::ingest
