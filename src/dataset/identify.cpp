#include "dataset/identify.h"

#include "base/report.h"
#include "tasks/task_queue.h"

namespace skimdex {

void identify_each(WorkerPool& workers, std::span<const std::string> addresses,
                   const std::function<void(std::size_t, const IdentifyReply&)>& visitor) {
  TaskQueue queue(workers);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const auto on_reply = [&, i](Reply&& reply) {
      visitor(i, std::get<IdentifyReply>(reply));
      report_progress(workers.run_options(), "opening", i + 1, addresses.size());
    };
    const auto on_loss = [&, i](std::uint64_t, const std::string& cause) { visitor(i, {.failure = cause}); };
    queue.submit(IdentifyTask{addresses[i]}, addresses[i], on_reply, on_loss);
  }
  queue.finish();
}

}  // namespace skimdex
