#include "seismic/python_helper.h"

#include <poll.h>

#include "base/report.h"
#include "tasks/channel.h"

namespace skimdex::seismic {

std::string message_from(tasks::WorkerProcess& child, const RunOptions& run) {
  for (pollfd input{child.socket(), POLLIN}; ::poll(&input, 1, 100) <= 0;) throw_if_cancelled(run);
  std::optional<std::string> message = tasks::receive_message(child.socket());
  if (!message) fail(ErrorCode::kFailed, "Python has stopped: {}", child.reap());
  return std::move(*message);
}

std::string PythonHelper::call(const std::vector<std::string>& words) {
  if (!child_) child_ = tasks::start_python({"-m", "skimdex._survey"});
  // If the child has died, the read from its socket will show it.
  std::ignore = tasks::send_message(child_->socket(), std::to_string(words.size()));
  for (const std::string& word : words) std::ignore = tasks::send_message(child_->socket(), word);
  const std::string reply = message_from(*child_, run_);
  if (reply.starts_with('=')) return reply.substr(1);
  fail(reply.starts_with('?') ? ErrorCode::kBadRequest : ErrorCode::kFailed, "{}", reply.substr(1));
}

}  // namespace skimdex::seismic
