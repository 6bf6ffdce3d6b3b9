// Hands typed columns to Arrow through its C data interface, which needs none of its libraries.
#pragma once

#include <arrow/c/abi.h>

#include <map>

#include "base/typed_columns.h"

namespace skimdex::output {

using Metadata = std::map<std::string, std::string>;

/// Describes a struct with a field for each column. The receiver must release it.
void export_schema(std::span<const ColumnForm> forms, const Metadata& metadata, ArrowSchema& schema);

/// Moves the numbers and characters into `array`, with no copy. Throws if a text is not UTF-8.
void export_batch(std::span<const ColumnForm> forms, TypedBatch batch, ArrowArray& array);

}  // namespace skimdex::output
