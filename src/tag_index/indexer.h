#pragma once

#include <map>

#include "storage/store.h"
#include "tag_index/tag_set.h"

namespace skimdex::tag_index {

/// Reads the tags of files and writes them to segments. Consecutive files with the same schema share segments.
class Indexer {
 public:
  struct Limits {
    std::uint32_t segment_rows;
    /// The size of a segment's tags in memory, before encoding. A worker peaks at about twice this, plus ROOT's memory.
    double segment_bytes;
  };
  static const Limits kDefaultLimits;

  /// An error in writing the dataset, as opposed to one in reading a source.
  struct WriteError : Error {
    explicit WriteError(const Error& error) : Error(error) {}
  };

  Indexer(storage::Store& store, Settings settings, Heartbeat heartbeat, Limits limits = kDefaultLimits);

  /// Indexes one source, and fills in the schema and spans of `record`. Tags that `stored` holds for this file are
  /// taken from there. After any error but a WriteError, more sources may be added; rows already taken from the failed
  /// source stay in their segments, where no file refers to them.
  void add(ColumnSource& source, FileRecord& record, StoredTags* stored = nullptr);
  /// Publishes the rows that are still in memory. Spans are valid only after this.
  void flush();

  [[nodiscard]] const std::vector<SegmentInfo>& segments() const { return segments_; }
  /// Returns the schemas of the sources, keyed by digest.
  [[nodiscard]] const std::map<std::string, Schema>& schemas() const { return schemas_; }

 private:
  void switch_schema(const std::vector<ColumnInfo>& columns);
  void write_segment();

  storage::Store& store_;
  Settings settings_;
  Heartbeat heartbeat_;
  Limits limits_;
  std::optional<TagSet> tag_set_;
  SegmentInfo open_;
  std::vector<TagData> open_tags_;
  double open_bytes_ = 0;
  std::vector<SegmentInfo> segments_;
  std::map<std::string, Schema> schemas_;
};

}  // namespace skimdex::tag_index
