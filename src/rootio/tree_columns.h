#pragma once

#include "rootio/source_file.h"

namespace skimdex {

/// The TTree side of open_columns().
std::unique_ptr<ColumnSource> open_tree_columns(SourceFile& file, const std::string& path);

}  // namespace skimdex
