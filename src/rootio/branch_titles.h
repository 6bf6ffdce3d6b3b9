#pragma once

#include "sources/sources.h"
#include "tasks/messages.h"

namespace skimdex::rootio {

/// Returns the titles of a TTree's branches, or the descriptions of an RNTuple's fields.
tasks::TitlesReply run(const tasks::TitlesTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
