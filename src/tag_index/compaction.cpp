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

void for_each_group(const Snapshot& snapshot, EntryRange numbers,
                    const std::function<void(const SegmentGroup&)>& visitor) {
  const std::uint64_t settings = snapshot.manifest().settings.indexing_checksum();
  SegmentGroup group;
  std::string last_segment;
  const auto add = [&](std::uint64_t number, const FileRecord& file, EntryRange events) {
    if (file.spans.empty()) return;
    if (!group.files.empty() && file.spans[0].segment != last_segment) visitor(std::exchange(group, {}));
    group.files.push_back(number);
    group.has_old_tags |= file.settings != settings;
    for (const Span& span : file.spans) {
      group.rows += span.rows;
      if (span.segment != last_segment) group.stored_rows += snapshot.extent_at(events.begin).segment.rows;
      last_segment = span.segment;
      events.begin += span.rows;
    }
  };
  snapshot.for_each_file(add, numbers);
  if (!group.files.empty()) visitor(group);
}

const Schema& schema_of(const FileRecord& file, const std::map<std::string, Schema>& schemas) {
  const auto found = schemas.find(file.schema);
  if (found == schemas.end()) fail(ErrorCode::kDamaged, "the index lacks the columns of {}", file.source.address);
  return found->second;
}

/// So many segments of about the same size are merged at once.
constexpr std::size_t kSegmentsInMerge = 8;
constexpr std::size_t kMaxExtentsLookedAt = 64;

}  // namespace

EntryRange files_due_for_merging(const Snapshot& snapshot) {
  EntryRange due;
  std::set<std::string_view> segments;
  std::uint64_t rows = 0;
  std::uint64_t most_rows = 0;
  std::uint64_t position = snapshot.events();
  for (std::size_t i = 0; i < kMaxExtentsLookedAt && position > 0; ++i) {
    const Extent& extent = snapshot.extent_at(position - 1);
    if (2 * extent.segment.rows >= kMaxSegmentRows) break;
    position = extent.position;
    segments.insert(extent.segment.name);
    rows += extent.rows;
    most_rows = std::max<std::uint64_t>(most_rows, extent.segment.rows);
    // Each event then goes into a segment of at least four times the size.
    if (extent.first_row == 0 && segments.size() >= kSegmentsInMerge && 4 * most_rows <= rows)
      due = {extent.first_file, snapshot.manifest().file_numbers};
  }
  return due;
}

std::vector<Merge> plan_merges(const Snapshot& snapshot, EntryRange numbers, Indexer::Limits limits) {
  const std::map<std::string, Schema> schemas = snapshot.manifest().whole_schemas();
  std::vector<Merge> merges;
  SegmentGroup open;
  std::size_t open_groups = 0;
  const auto close = [&] {
    if (open_groups > 1 || open.rows != open.stored_rows) merges.push_back(std::move(open.files));
    open = {};
    open_groups = 0;
  };
  StoredTags tags(snapshot.store());
  std::optional<TagSet> tag_set;
  for_each_group(snapshot, numbers, [&](const SegmentGroup& group) {
    if (group.has_old_tags) return close();
    const FileRecord first = snapshot.read_file(group.files[0]);
    const Schema& schema = schema_of(first, schemas);
    if (!tag_set || tag_set->schema().columns != schema.columns) {
      close();
      tag_set.emplace(snapshot.manifest().settings, schema.columns);
    }
    // A definition that meant something else when it was stored can be computed only from the files.
    if (tag_set->schema().derived != schema.derived) return close();
    const double entry_bytes = std::max(1.0, tag_set->bytes_per_entry(StoredSource(tags, first, schema)));
    const auto room =
        static_cast<std::uint64_t>(std::min<double>(limits.segment_rows, limits.segment_bytes / entry_bytes));
    const bool is_fine = group.rows == group.stored_rows && 2 * group.rows >= room;
    if (is_fine || open.rows + group.rows > room) close();
    if (is_fine) return;
    open.files.insert(open.files.end(), group.files.begin(), group.files.end());
    open.rows += group.rows;
    open.stored_rows += group.stored_rows;
    ++open_groups;
  });
  close();
  return merges;
}

MergeResult run_merge(storage::Store& store, const Snapshot& snapshot, const Merge& merge, const Heartbeat& heartbeat,
                      Indexer::Limits limits) {
  const std::map<std::string, Schema> schemas = snapshot.manifest().whole_schemas();
  Indexer indexer(store, snapshot.manifest().settings, heartbeat, limits);
  StoredTags tags(store);
  MergeResult merged;
  for (const std::uint64_t number : merge) {
    heartbeat();
    const FileRecord file = snapshot.read_file(number);
    StoredSource source(tags, file, schema_of(file, schemas));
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
  for (const SegmentInfo& segment : segments) inventory.new_segments[segment.name] = segment;
  for (const File& merged : files) {
    FileRecord file = inventory.file(merged.number);
    if (file.spans != merged.old_spans) continue;
    file.schema = merged.schema;
    file.spans = merged.spans;
    inventory.set_file(merged.number, std::move(file));
  }
}

}  // namespace skimdex::tag_index
