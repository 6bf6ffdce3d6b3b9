#include "tag_index/compaction.h"

namespace skimdex::tag_index {
namespace {

/// A stand-in for a source file whose tags are all stored already. It describes the columns, but reads nothing.
class StoredSource final : public ColumnSource {
 public:
  StoredSource(StoredTags& tags, const FileRecord& file, const Schema& schema)
      : tags_(tags), file_(file), schema_(schema) {
    tags.select_file(file, schema);
  }

  [[nodiscard]] std::uint64_t entries() const override { return file_.entries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return schema_.columns; }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override {
    return tags_.bytes_per_entry(schema_.columns[column]);
  }
  std::vector<ColumnData> read(std::span<const ColumnRequest> /*requests*/, const EntryRanges& /*entries*/) override {
    fail(ErrorCode::kDamaged, "the index lacks a tag of {}", file_.source.address);
  }

 private:
  StoredTags& tags_;
  const FileRecord& file_;
  const Schema& schema_;
};

/// Files that are tied together by the segments which they share.
struct SegmentGroup {
  Merge files;
  std::uint64_t rows = 0;
  /// The total rows of the group's segments, including rows that belong to none of its files.
  std::uint64_t stored_rows = 0;
  bool has_old_tags = false;
};

std::vector<SegmentGroup> groups_of(const Inventory& inventory) {
  const std::uint64_t settings = inventory.settings.indexing_checksum();
  std::vector<SegmentGroup> groups;
  std::string_view last_segment;
  for (std::uint64_t number = 0; number < inventory.files.size(); ++number) {
    const FileRecord& file = inventory.files[number];
    if (file.spans.empty()) continue;
    if (groups.empty() || file.spans[0].segment != last_segment) groups.emplace_back();
    SegmentGroup& group = groups.back();
    group.files.push_back(number);
    group.has_old_tags |= file.settings != settings;
    for (const Span& span : file.spans) {
      group.rows += span.rows;
      if (span.segment != last_segment) group.stored_rows += inventory.segments.at(span.segment).rows;
      last_segment = span.segment;
    }
  }
  return groups;
}

}  // namespace

std::vector<Merge> plan_merges(const storage::Store& store, const Inventory& inventory, Indexer::Limits limits) {
  std::vector<Merge> merges;
  SegmentGroup open;
  std::size_t open_groups = 0;
  const auto close = [&] {
    if (open_groups > 1 || open.rows != open.stored_rows) merges.push_back(std::move(open.files));
    open = {};
    open_groups = 0;
  };
  StoredTags tags(store);
  std::optional<TagSet> tag_set;
  for (const SegmentGroup& group : groups_of(inventory)) {
    if (group.has_old_tags) {
      close();
      continue;
    }
    const FileRecord& first = inventory.files[group.files[0]];
    const Schema& schema = inventory.schemas.at(first.schema);
    if (!tag_set || tag_set->schema().columns != schema.columns) {
      close();
      tag_set.emplace(inventory.settings, schema.columns);
    }
    // A definition that meant something else when it was stored can be computed only from the files.
    if (tag_set->schema().derived != schema.derived) {
      close();
      continue;
    }
    const double entry_bytes = std::max(1.0, tag_set->bytes_per_entry(StoredSource(tags, first, schema)));
    const auto room =
        static_cast<std::uint64_t>(std::min<double>(limits.segment_rows, limits.segment_bytes / entry_bytes));
    const bool is_fine = group.rows == group.stored_rows && 2 * group.rows >= room;
    if (is_fine || open.rows + group.rows > room) close();
    if (is_fine) continue;
    open.files.insert(open.files.end(), group.files.begin(), group.files.end());
    open.rows += group.rows;
    open.stored_rows += group.stored_rows;
    ++open_groups;
  }
  close();
  return merges;
}

MergeResult run_merge(storage::Store& store, const Inventory& inventory, const Merge& merge, const Heartbeat& heartbeat,
                      Indexer::Limits limits) {
  Indexer indexer(store, inventory.settings, heartbeat, limits);
  StoredTags tags(store);
  MergeResult merged;
  for (const std::uint64_t number : merge) {
    heartbeat();
    const FileRecord& file = inventory.files[number];
    StoredSource source(tags, file, inventory.schemas.at(file.schema));
    FileRecord rewritten;
    indexer.add(source, rewritten, &tags);
    merged.files.push_back({number, file.spans, rewritten.schema, rewritten.spans});
  }
  indexer.flush();
  merged.segments = indexer.segments();
  merged.schemas = indexer.schemas();
  return merged;
}

void MergeResult::apply(Inventory& inventory) const {
  inventory.schemas.insert(schemas.begin(), schemas.end());
  for (const SegmentInfo& segment : segments) inventory.segments[segment.name] = segment;
  for (const File& merged : files) {
    FileRecord& file = inventory.files.at(merged.number);
    if (file.spans != merged.old_spans) continue;
    file.schema = merged.schema;
    file.spans = merged.spans;
  }
}

}  // namespace skimdex::tag_index
