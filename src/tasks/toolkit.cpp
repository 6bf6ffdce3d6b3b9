#include "tasks/toolkit.h"

#include <dlfcn.h>

#include "base/installed.h"

namespace skimdex::tasks {

void* toolkit_function(std::string_view toolkit, const char* name) {
  void* module = ::dlopen(installed_file(fmt::format("lib/libskimdex_{}_work.so", toolkit)).c_str(), RTLD_NOW);
  void* function = module != nullptr ? ::dlsym(module, name) : nullptr;
  if (function == nullptr) fail(ErrorCode::kFailed, "cannot load the toolkit {}: {}", toolkit, ::dlerror());
  return function;
}

ToolkitReply run_toolkit_task(const ToolkitTask& task, const Heartbeat& heartbeat) {
  ToolkitReply reply;
  reinterpret_cast<decltype(&skimdex_toolkit_work)>(toolkit_function(task.toolkit, "skimdex_toolkit_work"))(
      task.work, heartbeat, reply.answer);
  return reply;
}

}  // namespace skimdex::tasks
