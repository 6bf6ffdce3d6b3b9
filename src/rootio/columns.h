#pragma once

#include "rootio/source_file.h"

namespace skimdex::rootio {

/// Opens the columns of the TTree or RNTuple at `path`, without dictionaries. The file must outlive the result. A file
/// always gives the same columns, whatever else this process has opened.
std::unique_ptr<ColumnSource> open_columns(SourceFile& file, const std::string& path);

/// Returns whether a request is for values, not just lengths. Throws if it asks for the values of an opaque column.
bool wants_values(const ColumnRequest& request, const std::vector<ColumnInfo>& columns);

}  // namespace skimdex::rootio
