#include "tasks/toolkit.h"

#include <dlfcn.h>

#include "base/installed.h"

namespace skimdex {

ToolkitReply run_toolkit_task(const ToolkitTask& task, const Heartbeat& heartbeat) {
  void* module = ::dlopen(installed_file(fmt::format("lib/libskimdex_{}_work.so", task.toolkit)).c_str(), RTLD_NOW);
  void* function = module != nullptr ? ::dlsym(module, "skimdex_toolkit_work") : nullptr;
  if (function == nullptr) fail(ErrorCode::kFailed, "cannot load the toolkit {}: {}", task.toolkit, ::dlerror());
  ToolkitReply reply;
  reinterpret_cast<decltype(&skimdex_toolkit_work)>(function)(task.work, heartbeat, reply.answer);
  return reply;
}

}  // namespace skimdex
