#pragma once

#include "base/fail.h"

namespace skimdex::inline base {

/// Returns `work()`. If that throws an Error, its message gets `context` in front, unless that is empty.
template <typename Work>
decltype(auto) with_error_context(std::string_view context, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (context.empty() || error.code() == ErrorCode::kCancelled) throw;
    fail(error.code(), "{}: {}", context, error.what());
  }
}

}  // namespace skimdex::inline base
