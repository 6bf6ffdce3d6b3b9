#pragma once

#include "rootio/joined_tree.h"
#include "skimdex/run_options.h"
#include "tasks/messages.h"

namespace skimdex::rootio {

/// Indexes files into new segments, calling `start_item` before each. `trusted` is Assignment::trusted.
tasks::IndexReply run_index_task(const tasks::IndexTask& task, const RunOptions& options,
                                 std::span<const std::string> trusted, JoinedTrees& joined, const Heartbeat& heartbeat,
                                 const std::function<void(std::uint64_t item)>& start_item);

}  // namespace skimdex::rootio
