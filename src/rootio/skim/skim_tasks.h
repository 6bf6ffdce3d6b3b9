#pragma once

#include "tasks/skim_messages.h"

namespace skimdex {

FetchReply run(const FetchTask& task, const Heartbeat& heartbeat);
Stub run(const StubTask& task, const Heartbeat& heartbeat);
WriteReply run(const WriteTask& task, const Heartbeat& heartbeat, DecompressedChunks& unpacked);

}  // namespace skimdex
