#pragma once

#include "tasks/export_messages.h"

namespace skimdex::rootio {

/// This is ZLIB at level 1, which every version of ROOT reads.
inline constexpr int kExportCompression = 101;

tasks::ExportReply run(const tasks::EntryListTask& task, const Heartbeat& heartbeat);
tasks::ExportReply run(const tasks::BossTagTask& task, const Heartbeat& heartbeat);
tasks::ExportReply run(const tasks::TableTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
