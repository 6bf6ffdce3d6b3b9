// Reads tags back out of segments, so that new segments can be written without the sources.
#pragma once

#include <set>

#include "tag_index/records.h"
#include "tag_index/segment.h"

namespace skimdex::tag_index {

/// Appends ascending `rows` of a block to `out`, bit for bit as they were indexed. `out` must have their type of then.
void append_rows(const StoredColumn& column, std::uint32_t block, std::span<const std::uint32_t> rows, ColumnData& out);

/// Reads the stored tags of one file at a time. Not thread-safe.
class StoredTags {
 public:
  explicit StoredTags(const storage::Store& store) : store_(store) {}

  /// Chooses the file that later calls read. The arguments must stay valid until another file is chosen.
  void select_file(const FileRecord& file, const Schema& schema);

  /// Makes holds() false for the joined columns of the chosen file, and for all definitions, which may use those.
  void forget_joined(const Schema& schema);

  [[nodiscard]] bool holds(const std::string& tag) const { return tags_.contains(tag); }
  /// Returns a tag's values bit for bit as they were indexed. `type` must be the type that the tag had then.
  ColumnData read(const std::string& tag, Type type, EntryRange entries);
  /// Estimates the memory that read() takes for each entry.
  double bytes_per_entry(const ColumnInfo& column);

 private:
  const Segment& segment(const std::string& name);

  const storage::Store& store_;
  const FileRecord* file_ = nullptr;
  /// The digest of the schema that `tags_` was made from.
  std::string open_schema_;
  std::set<std::string> tags_;
  /// The last segment stays open, since consecutive files tend to share one.
  std::string open_name_;
  std::optional<Segment> open_;
};

}  // namespace skimdex::tag_index
