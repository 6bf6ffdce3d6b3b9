#pragma once

#include <optional>
#include <string>

namespace skimdex::profile {

/// Searches `text` and returns the first capture group, or else the whole match. Throws if `pattern` is invalid.
std::optional<std::string> search_pattern(const std::string& pattern, const std::string& text);

}  // namespace skimdex::profile
