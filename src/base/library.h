// Loading libraries is most of the time of a quick command, so those that few commands need are loaded on first use.
#pragma once

#include <dlfcn.h>

#include "base/fail.h"

/// Declares a member `name` that points to the function PREFIXname, in a struct whose `library` is a dlopen handle.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define SKIMDEX_LOADED(prefix, name) \
  decltype(&prefix##name) name = reinterpret_cast<decltype(&prefix##name)>(::dlsym(library, #prefix #name))
// NOLINTEND(bugprone-macro-parentheses)

namespace skimdex::inline base {

inline void* load_on_first_use(const char* name) {
  void* library = ::dlopen(name, RTLD_LAZY);
  if (library == nullptr) fail(ErrorCode::kFailed, "cannot load {}: {}", name, ::dlerror());
  return library;
}

}  // namespace skimdex::inline base
