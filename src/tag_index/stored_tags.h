// Tags read back out of segments, so that new segments can be written without the sources.
#pragma once

#include <set>

#include "tag_index/records.h"
#include "tag_index/segment.h"

namespace skimdex {

/// The tags of one file at a time. Not thread-safe.
class StoredTags {
 public:
  explicit StoredTags(const Store& store) : store_(store) {}

  /// The arguments must last until the next call.
  void turn_to(const FileRecord& file, const Schema& schema);

  [[nodiscard]] bool holds(const std::string& tag) const { return tags_.contains(tag); }
  /// Bit for bit as it was stored, given the type that it had then.
  ColumnData read(const std::string& tag, Type type, EntryRange entries);
  /// An estimate of the memory that read() takes.
  double bytes_per_entry(const ColumnInfo& column);

 private:
  const Segment& segment(const std::string& name);

  const Store& store_;
  const FileRecord* file_ = nullptr;
  /// The digest of the schema whose tags these are.
  std::string open_schema_;
  std::set<std::string> tags_;
  /// Files that follow each other tend to share a segment.
  std::string open_name_;
  std::optional<Segment> open_;
};

}  // namespace skimdex
