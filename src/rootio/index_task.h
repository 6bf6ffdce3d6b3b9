#pragma once

#include "tasks/messages.h"

namespace skimdex {

/// Reads files into new segments. `start_item` is called before each. `trusted` is as in Assignment.
IndexReply run_index_task(const IndexTask& task, std::span<const std::string> trusted, const Heartbeat& heartbeat,
                          const std::function<void(std::uint64_t item)>& start_item);

}  // namespace skimdex
