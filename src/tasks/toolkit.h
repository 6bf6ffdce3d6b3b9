// A toolkit's work reaches a farm as opaque bytes. Workers load lib/libskimdex_NAME_work.so for it, so that nothing
// else pays for the toolkit's libraries, or falls under their licences.
#pragma once

#include "tasks/messages.h"

namespace skimdex {

/// Its module stays loaded.
void* toolkit_function(std::string_view toolkit, const char* name);

ToolkitReply run_toolkit_task(const ToolkitTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex

/// What such a module defines. It may throw.
extern "C" [[gnu::visibility("default")]] void skimdex_toolkit_work(std::string_view work,
                                                                    const skimdex::Heartbeat& heartbeat,
                                                                    std::string& answer);
