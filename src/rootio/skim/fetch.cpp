// Copies chosen entries out of a source, into chunks in a scratch file.
#include "rootio/skim/chunk_reader.h"
#include "rootio/skim/read_source.h"
#include "rootio/skim/skim_tasks.h"

namespace skimdex::rootio {

tasks::FetchReply run(const tasks::FetchTask& task, const Heartbeat& heartbeat) {
  ScratchFile batch(task.batch);
  tasks::FetchReply reply;
  read_source(task.source, [&] {
    ChunkReader source(task.source, heartbeat);
    for (const tasks::TreeRequest& request : task.requests) {
      std::vector<cache::Frame>& frames = reply.frames.emplace_back();
      source.read(request, [&](const cache::RawChunk& chunk) {
        frames.push_back({batch.add(cache::compress_chunk(chunk)), chunk.entries});
      });
    }
    reply.bytes_read = source.bytes_read();
  });
  return reply;
}

}  // namespace skimdex::rootio
