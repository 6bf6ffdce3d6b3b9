#pragma once

#include "rootio/skim/output_file.h"
#include "tasks/export_messages.h"

namespace skimdex::rootio {

void write_plain_tree(const tasks::TableContents& table, OutputFile& output, const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
