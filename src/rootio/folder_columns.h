#pragma once

#include "rootio/source_file.h"

namespace skimdex::rootio {

/// Implements open_columns() for a tree in many folders. It adds the columns kFolderColumn and kFolderEntryColumn.
std::unique_ptr<ColumnSource> open_folder_columns(SourceFile& file, const std::string& glob);

}  // namespace skimdex::rootio
