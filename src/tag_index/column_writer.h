#pragma once

#include <unordered_map>

#include "base/column.h"
#include "tag_index/layout.h"

namespace skimdex::tag_index {

/// Whether columns get sketches, tails and value tables. Those speed up scans, and take most of the time to write.
enum class Shortcuts : std::uint8_t { kWith, kWithout };

/// Writes the columns of one segment, storing equal ones once.
class ColumnWriter {
 public:
  ColumnWriter(ObjectWriter& out, std::uint32_t rows, Shortcuts shortcuts = Shortcuts::kWith)
      : out_(out), rows_(rows), shortcuts_(shortcuts) {}

  /// Returns the section of the new ColumnRecord. For an array, `lengths_name` names the column of its lengths.
  Section write(const ColumnData& column, const std::string& lengths_name, bool is_id);

 private:
  ObjectWriter& out_;
  std::uint32_t rows_;
  Shortcuts shortcuts_;
  std::unordered_map<std::string, Section> written_;
};

}  // namespace skimdex::tag_index
