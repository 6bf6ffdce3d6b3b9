#include "rootio/columns.h"

#include "rootio/ntuple_columns.h"
#include "rootio/tree_columns.h"

namespace skimdex::rootio {

std::unique_ptr<ColumnSource> open_columns(SourceFile& file, const std::string& path) {
  return file.is_rntuple(path) ? open_ntuple_columns(file, path) : open_tree_columns(file, path);
}

bool wants_values(const ColumnRequest& request, const std::vector<ColumnInfo>& columns) {
  const ColumnInfo& info = columns.at(request.column);
  if (request.lengths_only && info.is_array) return false;
  if (info.type == Type::kOpaque) fail(ErrorCode::kUnsupported, "{} is {}", info.name, info.opaque_reason);
  return true;
}

}  // namespace skimdex::rootio
