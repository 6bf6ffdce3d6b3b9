#pragma once

#include "rootio/source_file.h"

namespace skimdex::rootio {

/// Implements open_columns() for a TTree.
std::unique_ptr<ColumnSource> open_tree_columns(SourceFile& file, const std::string& path);

}  // namespace skimdex::rootio
