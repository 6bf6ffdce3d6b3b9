#include "ingest/identify.h"

#include "base/report.h"
#include "tasks/task_queue.h"

namespace skimdex::ingest {

void identify_each(tasks::WorkerPool& workers, std::span<const tasks::IdentifyTask> files,
                   const std::function<void(std::size_t, const tasks::IdentifyReply&)>& visitor) {
  tasks::TaskQueue queue(workers);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto on_reply = [&, i](tasks::Reply&& reply) {
      visitor(i, std::get<tasks::IdentifyReply>(reply));
      report_progress(workers.run_options(), "opening", i + 1, files.size());
    };
    const auto on_loss = [&, i](std::uint64_t, const std::string& cause) { visitor(i, {.failure = cause}); };
    queue.submit(files[i], files[i].address, on_reply, on_loss);
  }
  queue.finish();
}

}  // namespace skimdex::ingest
