#include "tag_index/version_writer.h"

#include "base/checksum.h"

namespace skimdex::tag_index {
namespace {

/// Gives each pair of a schema and labels its SchemaRow::id, and finds the order of the rows that stay in use.
class SchemaRows {
 public:
  explicit SchemaRows(const Inventory& inventory) : inventory_(inventory) {
    if (inventory.base() == nullptr) return;
    for (const SchemaRow& row : inventory.base()->manifest().schemas) add(row.digest, row.labels, row.id);
  }

  /// Takes the changed files in the order of their numbers.
  std::uint32_t id_of(std::uint64_t number, const FileRecord& file) {
    if (!file.tree) return kNoSchemaId;
    const Labels labels = file.labels();
    const auto known = ids_.find(file.schema + encode(labels));
    if (known == ids_.end() && !inventory_.schemas.contains(file.schema))
      fail(ErrorCode::kDamaged, "the index is damaged: it does not list the tags of {}", file.source.address);
    const std::uint32_t id =
        known != ids_.end() ? known->second : add(file.schema, labels, rows_.empty() ? 1 : rows_.rbegin()->first + 1);
    first_files_.try_emplace(id, number);
    return id;
  }

  /// Returns the rows that some file has, in the order of their first files.
  std::vector<SchemaRow> in_use() {
    std::set<std::uint32_t> seen{kNoSchemaId};
    const auto has_unseen = [&](const TreeEntry& entry, const TreePlace&) {
      return std::ranges::any_of(entry.summary.schemas, [&](std::uint32_t id) { return !seen.contains(id); });
    };
    const auto note = [&](const TreeEntry& item, const TreePlace&) {
      if (inventory_.changed_files().contains(item.key.high)) return;
      const std::uint32_t id = *seen.insert(item.summary.schemas[0]).first;
      std::uint64_t& first = first_files_.try_emplace(id, item.key.high).first->second;
      first = std::min(first, item.key.high);
    };
    if (inventory_.base() != nullptr) inventory_.base()->file_tree().walk(has_unseen, note);
    std::map<std::uint64_t, std::uint32_t> by_first_file;
    for (const auto& [id, number] : first_files_) by_first_file[number] = id;
    std::vector<SchemaRow> used;
    for (const auto& [number, id] : by_first_file) {
      if (!rows_.contains(id)) fail(ErrorCode::kDamaged, "the index is damaged: a schema is not listed");
      used.push_back(rows_.at(id));
    }
    return used;
  }

 private:
  std::uint32_t add(const std::string& digest, const Labels& labels, std::uint32_t id) {
    rows_[id] = {.digest = digest, .labels = labels, .id = id};
    return ids_[digest + encode(labels)] = id;
  }

  const Inventory& inventory_;
  std::map<std::uint32_t, SchemaRow> rows_;
  std::unordered_map<std::string, std::uint32_t> ids_;
  std::map<std::uint32_t, std::uint64_t> first_files_;
};

/// Turns changes of files into edits of the extents. It takes out the extents that hold or touch a changed file, and
/// puts back their other rows along with the file's new ones, joining all that follow each other in one segment.
class ExtentEditor {
 public:
  ExtentEditor(const Inventory& inventory, PageWriter& out)
      : base_(inventory.base()), new_segments_(inventory.new_segments), out_(out) {}

  /// Takes the changed files in the order of their numbers.
  void replace(std::uint64_t number, const FileRecord& file, std::uint32_t schema_id) {
    const std::uint64_t total = base_ == nullptr ? 0 : base_->events();
    const bool is_new = total == 0 || number >= base_->manifest().file_numbers;
    const EntryRange old = is_new ? EntryRange{total, total} : base_->events_of_file(number);
    if (old.begin > taken_end_) {
      keep({done_, taken_end_});
      done_ = std::max(taken_end_, base_->extent_at(old.begin - 1).position);
      if (done_ > taken_end_) flush();
      taken_end_ = done_;
    }
    take_out_up_to(std::min(old.end + 1, total));
    keep({done_, old.begin});
    done_ = old.end;
    std::uint64_t entry = 0;
    for (const Span& span : file.spans) {
      if (span.rows > 0) append({segment_of(span, file), schema_id, span.first_row, span.rows, number, entry});
      entry += span.rows;
    }
  }

  std::vector<TreeEdit> finish() {
    keep({done_, taken_end_});
    flush();
    std::ranges::move(insertions_, std::back_inserter(deletions_));
    return std::move(deletions_);
  }

 private:
  void take_out_up_to(std::uint64_t position) {
    while (taken_end_ < position) {
      const Extent& extent = base_->extent_at(taken_end_);
      deletions_.push_back({{extent.first_file, extent.first_entry}});
      segments_.try_emplace(extent.segment.name, extent.segment);
      taken_end_ = extent.events().end;
    }
  }

  /// Puts back the rows that the base has at these positions.
  void keep(EntryRange positions) {
    while (positions.begin < positions.end) {
      Extent part = base_->extent_at(positions.begin);
      const auto [number, events] = base_->file_at(positions.begin);
      part.schema = base_->manifest().schemas[part.schema].id;
      part.rows = std::min(positions.end, part.events().end) - positions.begin;
      part.first_row += positions.begin - part.position;
      part.first_file = number;
      part.first_entry = positions.begin - events.begin;
      positions.begin += part.rows;
      append(std::move(part));
    }
  }

  const SegmentInfo& segment_of(const Span& span, const FileRecord& file) {
    if (const auto known = segments_.find(span.segment); known != segments_.end()) return known->second;
    const auto added = new_segments_.find(span.segment);
    if (added == new_segments_.end())
      fail(ErrorCode::kDamaged, "the index is damaged: it does not list the tags of {}", file.source.address);
    SegmentInfo& segment = segments_[span.segment] = added->second;
    if (!segment.filter.empty()) segment.filter_page = out_.add(std::exchange(segment.filter, {}));
    return segment;
  }

  /// Here, an extent's `schema` is its SchemaRow::id.
  void append(Extent extent) {
    if (open_ && open_->segment.name == extent.segment.name && open_->schema == extent.schema &&
        open_->first_row + open_->rows == extent.first_row) {
      open_->rows += extent.rows;
      return;
    }
    flush();
    open_ = std::move(extent);
  }

  void flush() {
    if (open_) insertions_.push_back(extent_item(*open_, open_->schema));
    open_.reset();
  }

  const Snapshot* base_;
  const std::map<std::string, SegmentInfo>& new_segments_;
  PageWriter& out_;
  std::map<std::string, SegmentInfo> segments_;
  /// These are positions in the base. Its rows before `done_` are settled, and those up to `taken_end_` are taken out.
  std::uint64_t done_ = 0;
  std::uint64_t taken_end_ = 0;
  std::optional<Extent> open_;
  std::vector<TreeEdit> deletions_;
  std::vector<TreeEdit> insertions_;
};

/// Returns `old` if that page has these bytes.
PageRef write_unless_equal(const std::string& page, const PageRef& old, const Snapshot* base, PageWriter& out) {
  return old.object != 0 && base->pages().read(old) == page ? old : out.add(page);
}

}  // namespace

std::vector<TreeKey> lookup_keys(std::uint64_t number, const FileRecord& file) {
  std::vector<TreeKey> keys;
  if (!file.source.address.empty()) keys.push_back({hash_of_address(file.source.address), number});
  if (!file.source.identity.empty()) keys.push_back({hash_of_identity(file.source.identity), number});
  return keys;
}

VersionRoot write_version(const Inventory& inventory, storage::Store& store) {
  const Snapshot* base = inventory.base();
  PageWriter out(store);
  SchemaRows rows(inventory);
  ExtentEditor extents(inventory, out);
  std::vector<TreeEdit> files;
  // Each key, and whether it is inserted. Sorting puts an insertion after the deletion of the same key.
  std::vector<std::pair<TreeKey, bool>> keys;
  for (const auto& [number, file] : inventory.changed_files()) {
    const std::uint32_t schema_id = rows.id_of(number, file);
    files.push_back(file.source.address.empty() ? TreeEdit{{number}} : file_item(number, file, schema_id));
    extents.replace(number, file, schema_id);
    for (const TreeKey& key : lookup_keys(number, file)) keys.emplace_back(key, true);
    if (base == nullptr || number >= base->manifest().file_numbers) continue;
    for (const TreeKey& key : lookup_keys(number, base->read_file(number))) keys.emplace_back(key, false);
  }
  std::ranges::sort(keys);
  std::vector<TreeEdit> lookups;
  lookups.reserve(keys.size());
  for (const auto& [key, is_inserted] : keys) lookups.push_back({key, {.items = is_inserted ? 1U : 0U}});

  VersionRoot root = base != nullptr ? base->root() : VersionRoot();
  const PageReader no_pages(nullptr);
  const PageTree empty(no_pages, {});
  root.files = (base != nullptr ? base->file_tree() : empty).with(std::move(files), out);
  root.lookup = (base != nullptr ? base->lookup_tree() : empty).with(std::move(lookups), out);
  root.extents = (base != nullptr ? base->extent_tree() : empty).with(extents.finish(), out);
  root.file_numbers = inventory.file_numbers();

  Manifest manifest{inventory.settings};
  manifest.set_schemas(rows.in_use(), inventory.schemas);
  root.catalog = write_unless_equal(catalog_page(manifest), root.catalog, base, out);
  for (const auto& [address, failure] : inventory.failures)
    manifest.failures.push_back({address, failure.cause, failure.labels});
  root.failures =
      manifest.failures.empty() ? PageRef() : write_unless_equal(encode(manifest.failures), root.failures, base, out);
  out.finish();
  return root;
}

}  // namespace skimdex::tag_index
