#pragma once

#include "tasks/export_messages.h"

namespace skimdex {

ExportReply run(const EntryListTask& task, const Heartbeat& heartbeat);
ExportReply run(const HistogramTask& task, const Heartbeat& heartbeat);
ExportReply run(const BossTagTask& task, const Heartbeat& heartbeat);
ExportReply run(const TableTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex
