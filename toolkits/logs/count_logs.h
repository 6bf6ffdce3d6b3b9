#pragma once

#include "logs/log_query.h"
#include "output/row_printer.h"
#include "skimdex/pack.h"

namespace skimdex {

/// Prints the rows, and returns the files that could not be read to their end. What came before that has been counted.
/// `inputs` are as for find_logs().
std::vector<PackFault> count_logs(const std::vector<std::string>& inputs, const LogQuery& query, RowPrinter& printer,
                                  const RunOptions& run);

}  // namespace skimdex
