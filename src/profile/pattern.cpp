#include "profile/pattern.h"

#include <regex>

#include "base/fail.h"

namespace skimdex::profile {

std::optional<std::string> search_pattern(const std::string& pattern, const std::string& text) {
  try {
    std::smatch found;
    if (!std::regex_search(text, found, std::regex(pattern))) return std::nullopt;
    return found.str(found.size() > 1 ? 1 : 0);
  } catch (const std::regex_error& error) {
    fail(ErrorCode::kBadRequest, R"('{}' is no regular expression, such as '\.dst$': {})", pattern, error.what());
  }
}

}  // namespace skimdex::profile
