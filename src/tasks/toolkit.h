// A toolkit's work reaches a Dask cluster as opaque bytes. Workers load lib/libskimdex_NAME_work.so to run it, so that
// nothing else pays for the toolkit's libraries, or falls under their licences.
#pragma once

#include "tasks/messages.h"

namespace skimdex::tasks {

/// Returns a function of a toolkit's module. The module is loaded on first use, and stays loaded.
void* toolkit_function(std::string_view toolkit, const char* name);

ToolkitReply run_toolkit_task(const ToolkitTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex::tasks

/// Each toolkit module defines this entry point. It may throw.
extern "C" [[gnu::visibility("default")]] void skimdex_toolkit_work(std::string_view work,
                                                                    const skimdex::Heartbeat& heartbeat,
                                                                    std::string& answer);
