#pragma once

#include "rootio/source_file.h"
#include "tasks/messages.h"

namespace skimdex::rootio {

/// Answers `task` about an open file. `trusted` has the SHA-256 of the plug-ins that may run.
tasks::SurveyReply survey(SourceFile& file, const tasks::SurveyTask& task, std::span<const std::string> trusted,
                          const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
