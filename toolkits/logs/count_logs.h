#pragma once

#include "logs/log_query.h"
#include "output/row_printer.h"
#include "skimdex/pack.h"

namespace skimdex::logs {

/// Prints counts for the logs that find_logs() finds. Returns the files that failed; their earlier lines still count.
std::vector<PackFault> count_logs(const std::vector<std::string>& inputs, const LogQuery& query,
                                  output::RowPrinter& printer, const RunOptions& run);

}  // namespace skimdex::logs
