#pragma once

#include "base/source.h"
#include "tasks/sample_messages.h"

namespace skimdex {

SampleReply run(const SampleTask& task, const Heartbeat& heartbeat);

}  // namespace skimdex
