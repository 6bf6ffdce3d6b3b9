#pragma once

#include "sources/sources.h"
#include "tasks/title_messages.h"

namespace skimdex::rootio {

/// Returns the titles of a TTree's branches, or the descriptions of an RNTuple's fields.
tasks::Titles read_titles(const tasks::TitlesWork& work, const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
