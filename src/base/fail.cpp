#include "base/fail.h"

#include <cerrno>
#include <system_error>

namespace skimdex::inline base {

void fail_errno(std::string_view action, std::string_view path) {
  fail(ErrorCode::kFailed, "cannot {} {}: {}", action, path, std::generic_category().message(errno));
}

}  // namespace skimdex::inline base
