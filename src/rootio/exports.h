#pragma once

#include "tasks/export_messages.h"

namespace skimdex::rootio {

tasks::ExportReply run(const tasks::EntryListTask& task, const Heartbeat& heartbeat);
tasks::ExportReply run(const tasks::HistogramTask& task, const Heartbeat& heartbeat);
tasks::ExportReply run(const tasks::BossTagTask& task, const Heartbeat& heartbeat);
tasks::ExportReply run(const tasks::TableTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
