#include "rootio/columns.h"

#include <numeric>

#include "rootio/folder_columns.h"
#include "rootio/ntuple_columns.h"
#include "rootio/tree_columns.h"
#include "rootio/tree_info.h"

namespace skimdex::rootio {

std::unique_ptr<ColumnSource> open_columns(SourceFile& file, const std::string& path) {
  if (lies_in_folders(file, path)) return open_folder_columns(file, path);
  return file.is_rntuple(path) ? open_ntuple_columns(file, path) : open_tree_columns(file, path);
}

bool wants_values(const ColumnRequest& request, const std::vector<ColumnInfo>& columns) {
  const ColumnInfo& info = columns.at(request.column);
  if (request.lengths_only && info.is_array) return false;
  if (info.type == Type::kOpaque) fail(ErrorCode::kUnsupported, "{} is {}", info.name, info.opaque_reason);
  return true;
}

Buffer<std::uint32_t> flat_lengths(std::span<const std::uint32_t> rows_in_entries,
                                   std::span<const std::uint32_t> row_lengths) {
  Buffer<std::uint32_t> lengths;
  for (const std::uint32_t rows : rows_in_entries) {
    if (rows > row_lengths.size()) fail(ErrorCode::kDamaged, "an array of arrays has too few rows");
    const std::uint64_t total = std::reduce(row_lengths.begin(), row_lengths.begin() + rows, std::uint64_t{0});
    if (total > INT32_MAX) fail(ErrorCode::kUnsupported, "an array of arrays has over 2^31 values in one entry");
    lengths.push_back(total);
    row_lengths = row_lengths.subspan(rows);
  }
  if (!row_lengths.empty()) fail(ErrorCode::kDamaged, "an array of arrays has too many rows");
  return lengths;
}

}  // namespace skimdex::rootio
