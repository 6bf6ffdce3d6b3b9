#pragma once

#include <optional>
#include <string>

namespace skimdex {

/// What the regular expression's first group, or else all of it, matches in `text`. Throws if the expression is wrong.
std::optional<std::string> search_pattern(const std::string& pattern, const std::string& text);

}  // namespace skimdex
