#pragma once

#include <unordered_map>

#include "base/column.h"
#include "tag_index/layout.h"

namespace skimdex::tag_index {

/// Writes the columns of one segment, storing equal ones once.
class ColumnWriter {
 public:
  ColumnWriter(ObjectWriter& out, std::uint32_t rows) : out_(out), rows_(rows) {}

  /// Returns the section of the new ColumnRecord. For an array, `lengths_name` names the column of its lengths.
  Section write(const ColumnData& column, const std::string& lengths_name, bool is_id);

 private:
  ObjectWriter& out_;
  std::uint32_t rows_;
  std::unordered_map<std::string, Section> written_;
};

}  // namespace skimdex::tag_index
