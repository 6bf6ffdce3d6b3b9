// Descriptions that `info` and `index` both print.
#pragma once

#include "session.h"

namespace skimdex::cli {

void print_columns(const std::vector<TreeDescription>& trees, output::Format format);
std::string summary_of(const DatasetInfo& info);

}  // namespace skimdex::cli
