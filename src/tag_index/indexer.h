#pragma once

#include <map>

#include "storage/store.h"
#include "tag_index/tag_set.h"

namespace skimdex {

/// Reads the tags of files into segments. Files that follow each other and share a schema share segments.
class Indexer {
 public:
  struct Limits {
    std::uint32_t segment_rows;
    /// Of tags in memory, before they are packed. A worker peaks at about twice this, beside ROOT's own.
    double segment_bytes;
  };
  static const Limits kDefaultLimits;

  /// The dataset is at fault, and not the source.
  struct WriteError : Error {
    explicit WriteError(const Error& error) : Error(error) {}
  };

  Indexer(Store& store, Settings settings, Heartbeat heartbeat, Limits limits = kDefaultLimits);

  /// Fills in the record's schema and spans. After any error but a WriteError other sources can follow; rows that were
  /// taken from this one then stay in their segments, where no file refers to them.
  /// Tags that `stored` holds of this file are taken from there.
  void add(ColumnSource& source, FileRecord& record, StoredTags* stored = nullptr);
  /// Publishes the rows that are still in memory. Spans are valid only after this.
  void flush();

  [[nodiscard]] const std::vector<SegmentInfo>& segments() const { return segments_; }
  /// By digest.
  [[nodiscard]] const std::map<std::string, Schema>& schemas() const { return schemas_; }

 private:
  void switch_schema(const std::vector<ColumnInfo>& columns);
  void write_segment();

  Store& store_;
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

}  // namespace skimdex
