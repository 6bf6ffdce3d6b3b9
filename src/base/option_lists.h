// Lists as users type them, on a command line or in a URL.
#pragma once

#include "skimdex/cut.h"

namespace skimdex::inline base {

/// Splits each list at the commas outside brackets and quotes, and returns all the trimmed, non-empty items.
std::vector<std::string> split_lists(const std::vector<std::string>& lists);

/// Parses comma-separated numbers. Here and below, `option` names the option in error messages.
std::vector<double> numbers_in(const std::vector<std::string>& lists, std::string_view option);

Shard shard_in(std::string_view text, std::string_view option);

}  // namespace skimdex::inline base
