#pragma once

#include "tasks/skim_messages.h"

namespace skimdex::rootio {

tasks::FetchReply run(const tasks::FetchTask& task, const Heartbeat& heartbeat);
tasks::Stub run(const tasks::StubTask& task, const Heartbeat& heartbeat);
tasks::WriteReply run(const tasks::WriteTask& task, const Heartbeat& heartbeat, cache::DecompressedChunks& unpacked);

}  // namespace skimdex::rootio
