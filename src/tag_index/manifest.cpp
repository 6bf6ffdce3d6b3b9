#include "tag_index/manifest.h"

#include "base/checksum.h"
#include "tag_index/layout.h"

namespace skimdex::tag_index {
namespace {

/// The limit on the events of a dataset, so that sums of positions and rows cannot overflow.
constexpr std::uint64_t kMaxEvents = std::uint64_t{1} << 48;

struct StoredCatalog {
  /// Many rows differ only in their labels, and share one of these.
  struct Shape {
    std::string digest;
    Buffer<TagLevel> tag_levels;
    std::vector<std::string> derived;

    SKIMDEX_FIELDS(digest, tag_levels, derived)
  };
  struct Row {
    std::uint32_t id = 0;
    std::uint32_t shape = 0;
    Labels labels;

    SKIMDEX_FIELDS(id, shape, labels)
  };

  Settings settings;
  std::vector<ColumnInfo> columns;
  std::vector<Shape> shapes;
  std::vector<Row> rows;

  SKIMDEX_FIELDS(settings, columns, shapes, rows)
};

/// The rest of an extent is in the key and the summary of its item.
struct StoredExtent {
  std::string segment;
  std::uint32_t segment_rows = 0;
  std::uint64_t size_bytes = 0;
  PageRef filter_page;
  std::uint32_t first_row = 0;

  SKIMDEX_FIELDS(segment, segment_rows, size_bytes, filter_page, first_row)
};

std::uint64_t blocks_of(const Extent& extent) {
  return blocks_for(extent.first_row + extent.rows) - extent.first_row / kBlockRows;
}

/// Divides a segment's size among its rows, so that the shares of all of them add up to it.
std::uint64_t bytes_of_rows(const Extent& extent) {
  const auto before = [&](std::uint64_t row) {
    return extent.segment.size_bytes * row / std::max(extent.segment.rows, 1U);
  };
  return before(extent.first_row + extent.rows) - before(extent.first_row);
}

}  // namespace

std::map<std::string, Schema> Manifest::whole_schemas() const {
  std::map<std::string, Schema> whole;
  for (const SchemaRow& row : schemas) {
    if (whole.contains(row.digest)) continue;
    Schema& schema = whole[row.digest];
    schema.derived = row.derived;
    for (std::size_t i = 0; i < row.tag_levels.size(); ++i) {
      if (row.tag_levels[i] == TagLevel::kAbsent) continue;
      schema.columns.push_back(columns[i]);
      schema.tag_levels.push_back(row.tag_levels[i]);
    }
  }
  return whole;
}

void Manifest::set_schemas(std::span<const SchemaRow> rows, const std::map<std::string, Schema>& schemas_by_digest) {
  std::unordered_map<std::string, std::size_t> column_numbers;
  std::map<std::string_view, std::vector<TagLevel>> levels_by_digest;
  columns.clear();
  for (const SchemaRow& row : rows) {
    if (levels_by_digest.contains(row.digest)) continue;
    std::vector<TagLevel>& levels = levels_by_digest[row.digest];
    const Schema& schema = schemas_by_digest.at(row.digest);
    for (std::size_t i = 0; i < schema.columns.size(); ++i) {
      const auto [known, is_new] = column_numbers.try_emplace(encode(schema.columns[i]), columns.size());
      if (is_new) columns.push_back(schema.columns[i]);
      levels.resize(columns.size());
      levels[known->second] = schema.tag_levels[i];
    }
  }
  for (auto& [digest, levels] : levels_by_digest) levels.resize(columns.size());
  schemas.clear();
  for (const SchemaRow& row : rows) {
    schemas.push_back({row.digest, {}, schemas_by_digest.at(row.digest).derived, row.labels, row.id});
    schemas.back().tag_levels.append(levels_by_digest.at(row.digest));
  }
}

std::string catalog_page(const Manifest& manifest) {
  StoredCatalog catalog{manifest.settings, manifest.columns};
  std::map<std::string_view, std::uint32_t> shapes;
  for (const SchemaRow& row : manifest.schemas) {
    const auto [shape, is_new] = shapes.try_emplace(row.digest, shapes.size());
    if (is_new) catalog.shapes.push_back({row.digest, row.tag_levels, row.derived});
    catalog.rows.push_back({row.id, shape->second, row.labels});
  }
  return encode(catalog);
}

Manifest read_manifest(const VersionRoot& root, const PageReader& pages) {
  const auto require = [&](bool holds, std::string_view what) { pages.require(root.catalog, holds, what); };
  auto catalog = decode<StoredCatalog>(pages.read(root.catalog));
  Manifest manifest{
      std::move(catalog.settings), std::move(catalog.columns), {}, root.file_numbers, root.files.summary.items};
  for (const StoredCatalog::Shape& shape : catalog.shapes) {
    const auto is_known = [](TagLevel level) { return level <= TagLevel::kValues; };
    require(shape.tag_levels.size() == manifest.columns.size() && std::ranges::all_of(shape.tag_levels, is_known),
            "a schema does not fit the columns");
  }
  for (StoredCatalog::Row& row : catalog.rows) {
    require(row.shape < catalog.shapes.size(), "a schema is not listed");
    const StoredCatalog::Shape& shape = catalog.shapes[row.shape];
    manifest.schemas.push_back({shape.digest, shape.tag_levels, shape.derived, std::move(row.labels), row.id});
  }
  for (const ColumnInfo& column : manifest.columns) require(column.type <= Type::kOpaque, "a type is not known");
  require(manifest.settings.ids.size() <= 3, "an id has too many fields");
  const Summary& extents = root.extents.summary;
  require(extents.events == root.files.summary.events && extents.events <= kMaxEvents &&
              extents.blocks <= extents.events && extents.items <= extents.blocks &&
              (extents.events == 0 || (extents.items > 0 && manifest.files > 0)) && manifest.files <= root.file_numbers,
          "its files and its segments do not have the same events");
  if (root.failures.object != 0) manifest.failures = decode<std::vector<Failure>>(pages.read(root.failures));
  return manifest;
}

TreeEntry file_item(std::uint64_t number, FileRecord file, std::uint32_t schema_id) {
  file.change_sources([](SourceRef& source) { source.checksums.dataset.clear(); });
  file.additions.joins = {file.additions.joins.digest};
  return {{number}, {1, file.entries(), 0, file.source.stamp.size_bytes, file.settings, {schema_id}}, encode(file)};
}

FileRecord file_in(const TreeEntry& item) {
  auto file = decode<FileRecord>(item.value);
  std::uint64_t rows = 0;
  for (const Span& span : file.spans) rows += span.rows;
  if (rows != file.entries() || rows != item.summary.events || (!file.tree && !file.spans.empty()))
    fail(ErrorCode::kDamaged, "the index is damaged: the rows of {} do not add up to its entries", file.source.address);
  return file;
}

TreeEntry extent_item(const Extent& extent, std::uint32_t schema_id) {
  const SegmentInfo& segment = extent.segment;
  return {{extent.first_file, extent.first_entry},
          {1, extent.rows, blocks_of(extent), bytes_of_rows(extent), 0, {schema_id}, segment.ids},
          encode(StoredExtent{segment.name, segment.rows, segment.size_bytes, segment.filter_page, extent.first_row})};
}

Extent extent_in(const TreeEntry& item, const TreePlace& place) {
  auto stored = decode<StoredExtent>(item.value);
  const Summary& summary = item.summary;
  Extent extent{{std::move(stored.segment), "", stored.segment_rows, stored.size_bytes, {}, "", stored.filter_page},
                summary.schemas.empty() ? kNoSchemaId : summary.schemas[0],
                stored.first_row,
                static_cast<std::uint32_t>(summary.events),
                item.key.high,
                item.key.low,
                place.events,
                place.blocks};
  extent.segment.ids = summary.ids;
  const auto is_range = [](const IdColumn& id) {
    return expr::kMinInteger <= id.least && id.least <= id.greatest && id.greatest <= expr::kMaxInteger;
  };
  if (summary.events == 0 || stored.segment_rows > kMaxSegmentRows || summary.schemas.size() != 1 ||
      stored.first_row + summary.events > stored.segment_rows || summary.blocks != blocks_of(extent) ||
      !std::ranges::all_of(summary.ids, is_range))
    fail(ErrorCode::kDamaged, "the index is damaged: an extent does not fit the segment {}", extent.segment.name);
  return extent;
}

std::uint64_t hash_of_address(const std::string& address) { return checksum("a" + address); }
std::uint64_t hash_of_identity(const std::string& identity) { return checksum("i" + identity); }

}  // namespace skimdex::tag_index
