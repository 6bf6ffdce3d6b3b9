#pragma once

#include "tasks/join_messages.h"

namespace skimdex::rootio {

tasks::JoinedFileReply run(const tasks::JoinedFileTask& task, const Heartbeat& heartbeat);
tasks::IdScanReply scan_ids(const tasks::IdScanTask& task, const Heartbeat& heartbeat,
                            const std::function<void(std::uint64_t item)>& start_item);

}  // namespace skimdex::rootio
