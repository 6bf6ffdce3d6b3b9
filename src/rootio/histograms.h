// Writes and reads ROOT's histograms. Their library is loaded on first use, so only their virtual methods are called.
#pragma once

#include "rootio/source_file.h"
#include "tasks/messages.h"

namespace skimdex::rootio {

tasks::ExportReply run(const tasks::HistogramTask& task, const Heartbeat& heartbeat);
tasks::LookupReply run(const tasks::LookupTask& task, const Heartbeat& heartbeat);

/// Returns the sum of all bins, with underflow and overflow. Returns nothing if the file has no such histogram.
std::optional<double> total_of_histogram(SourceFile& file, const std::string& path);

}  // namespace skimdex::rootio
