#pragma once

#include "rootio/source_file.h"

namespace skimdex {

/// The RNTuple side of open_columns().
std::unique_ptr<ColumnSource> open_ntuple_columns(SourceFile& file, const std::string& path);

}  // namespace skimdex
