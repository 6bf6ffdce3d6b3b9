#pragma once

#include "base/source.h"
#include "tasks/sample_messages.h"

namespace skimdex::rootio {

tasks::SampleReply run(const tasks::SampleTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex::rootio
