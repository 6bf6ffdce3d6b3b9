#pragma once

#include "rootio/source_file.h"

namespace skimdex::rootio {

/// Implements open_columns() for an RNTuple.
std::unique_ptr<ColumnSource> open_ntuple_columns(SourceFile& file, const std::string& path);

}  // namespace skimdex::rootio
