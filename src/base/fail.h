#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "skimdex/error.h"

namespace skimdex::inline base {

template <typename... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// Throws "cannot ACTION PATH: " and the text of errno.
[[noreturn]] void fail_errno(std::string_view action, std::string_view path);

}  // namespace skimdex::inline base
