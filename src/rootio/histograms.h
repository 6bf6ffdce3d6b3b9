// Writes and reads ROOT's histograms. Their library is loaded on first use, so only their virtual methods are called.
#pragma once

#include "tasks/messages.h"

namespace skimdex::rootio {

tasks::ExportReply run(const tasks::HistogramTask& task, const Heartbeat& heartbeat);
tasks::LookupReply run(const tasks::LookupTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
