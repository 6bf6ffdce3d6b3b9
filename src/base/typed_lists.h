// Lists as users type them, on a command line or in a URL.
#pragma once

#include "skimdex/cut.h"

namespace skimdex {

/// Splits at the commas that stand outside brackets and quotes.
std::vector<std::string> split_lists(const std::vector<std::string>& lists);

/// `option` is for errors.
std::vector<double> numbers_in(const std::vector<std::string>& lists, std::string_view option);

Shard shard_in(std::string_view text, std::string_view option);

}  // namespace skimdex
