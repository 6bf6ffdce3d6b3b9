#pragma once

#include "tasks/messages.h"

namespace skimdex {

/// Indexes files into new segments, calling `start_item` before each. `trusted` is Assignment::trusted.
IndexReply run_index_task(const IndexTask& task, std::span<const std::string> trusted, const Heartbeat& heartbeat,
                          const std::function<void(std::uint64_t item)>& start_item);

}  // namespace skimdex
