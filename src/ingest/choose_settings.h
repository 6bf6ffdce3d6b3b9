#pragma once

#include "ingest/friends.h"
#include "skimdex/index.h"
#include "tasks/task_queue.h"

namespace skimdex {

/// The settings of `inventory` with `options` applied. What neither gives is found by looking into some of the files
/// at `addresses`. Throws if the options are wrong, the tree is unclear, or no file has one.
Settings choose_settings(const Inventory& inventory, const IndexOptions& options,
                         std::span<const std::string> addresses, const FriendPairing& pairing, WorkerPool& workers);

}  // namespace skimdex
