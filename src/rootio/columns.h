#pragma once

#include "rootio/source_file.h"

namespace skimdex::rootio {

/// Opens the columns of the TTree or RNTuple at `path`, without dictionaries. The file must outlive the result. A file
/// always gives the same columns, whatever else this process has opened.
std::unique_ptr<ColumnSource> open_columns(SourceFile& file, const std::string& path);

/// Returns whether a request is for values, not just lengths. Throws if it asks for the values of an opaque column.
bool wants_values(const ColumnRequest& request, const std::vector<ColumnInfo>& columns);

/// Returns the number of values in each entry of an array of arrays, given its number of rows and all their lengths.
Buffer<std::uint32_t> flat_lengths(std::span<const std::uint32_t> rows_in_entries,
                                   std::span<const std::uint32_t> row_lengths);

}  // namespace skimdex::rootio
