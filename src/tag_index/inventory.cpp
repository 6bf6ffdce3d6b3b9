#include "tag_index/inventory.h"

#include <set>
#include <unordered_map>

#include "base/checksum.h"
#include "tag_index/segment.h"

namespace skimdex::tag_index {
namespace {

/// Numbers keys in the order in which they are first seen.
class Numbering {
 public:
  /// Returns the number of `key`, and calls `add` if the key is new.
  template <typename Add>
  std::uint32_t of(const std::string& key, Add add) {
    const auto [entry, is_new] = numbers_.try_emplace(key, numbers_.size());
    if (is_new) add();
    return entry->second;
  }

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_;
};

class ManifestBuilder {
 public:
  explicit ManifestBuilder(const Inventory& inventory) : inventory_(inventory) {}

  Manifest build() {
    manifest_.settings = inventory_.settings;
    manifest_.file_numbers = inventory_.files.size();
    for (std::uint64_t number = 0; number < inventory_.files.size(); ++number) add_file(number);
    for (const Join& join : manifest_.settings.joins) {
      for (const JoinedFile& file : join.files) add_checksums(file.source);
    }
    for (SchemaRow& row : manifest_.schemas) widen(row, manifest_.columns.size());
    for (const auto& [address, failure] : inventory_.failures)
      manifest_.failures.push_back({address, failure.cause, failure.labels});
    return std::move(manifest_);
  }

 private:
  static void widen(SchemaRow& row, std::size_t columns) {
    while (row.tag_levels.size() < columns) row.tag_levels.push_back(TagLevel::kAbsent);
  }

  void add_schema(const std::string& digest, const Labels& labels) {
    const Schema& schema = inventory_.schemas.at(digest);
    SchemaRow row{.digest = digest, .derived = schema.derived, .labels = labels};
    for (std::size_t i = 0; i < schema.columns.size(); ++i) {
      const std::uint32_t column =
          columns_.of(encode(schema.columns[i]), [&] { manifest_.columns.push_back(schema.columns[i]); });
      widen(row, column + 1);
      row.tag_levels[column] = schema.tag_levels[i];
    }
    manifest_.schemas.push_back(std::move(row));
  }

  void add_checksums(const SourceRef& source) {
    const std::string& object = source.checksums.object;
    if (!object.empty()) checksum_objects_.of(object, [&] { manifest_.checksum_objects.push_back(object); });
  }

  void add_file(std::uint64_t number) {
    const FileRecord& file = inventory_.files[number];
    if (!file.source.address.empty()) ++manifest_.files;
    file.for_each_source([&](const SourceRef& source) { add_checksums(source); });
    if (!file.tree) return;
    const Labels labels = file.labels();
    const std::uint32_t schema = schemas_.of(file.schema + encode(labels), [&] { add_schema(file.schema, labels); });
    std::uint64_t entry = 0;
    for (const Span& span : file.spans) {
      const std::uint32_t segment =
          segments_.of(span.segment, [&] { manifest_.segments.push_back(inventory_.segments.at(span.segment)); });
      Extent* last = manifest_.extents.empty() ? nullptr : &manifest_.extents.back();
      if (last != nullptr && last->segment == segment && last->schema == schema &&
          last->first_row + last->rows == span.first_row) {
        last->rows += span.rows;
      } else {
        manifest_.extents.push_back({segment, schema, span.first_row, span.rows, number, entry});
      }
      entry += span.rows;
    }
  }

  const Inventory& inventory_;
  Manifest manifest_;
  Numbering columns_;
  Numbering schemas_;
  Numbering segments_;
  Numbering checksum_objects_;
};

/// A page's name starts with the digest of its content, so a version writes only the pages that it changes. The rest of
/// the name is unique, since an equal page of an older version may be about to be pruned.
std::vector<std::string> write_file_pages(storage::Store& store, const std::vector<FileRecord>& files,
                                          const Manifest& base) {
  std::vector<std::string> names;
  for (std::size_t first = 0; first < files.size(); first += kFilesPerPage) {
    const auto page = std::span(files).subspan(first, std::min(kFilesPerPage, files.size() - first));
    std::vector<FileRecord> records(page.begin(), page.end());
    for (FileRecord& file : records) {
      file.change_sources([](SourceRef& source) { source.checksums.dataset.clear(); });
      file.additions.joins = {file.additions.joins.digest};
    }
    const std::string bytes = encode(records);
    const std::string content = digest(bytes);
    const bool is_same = names.size() < base.file_pages.size() && base.file_pages[names.size()].starts_with(content);
    names.push_back(is_same ? base.file_pages[names.size()] : content + "-" + unique_name().substr(0, 12));
    if (!is_same) ObjectWriter(store, file_page_path(names.back()), kFilePageMagic).finish(bytes);
  }
  return names;
}

/// Returns the paths of the manifest's segments and checksums, which are the objects that workers write.
std::set<std::string> workers_objects(const Manifest& manifest) {
  std::set<std::string> paths;
  for (const SegmentInfo& segment : manifest.segments) paths.insert(segment_path(segment.name));
  for (const std::string& name : manifest.checksum_objects) paths.insert(checksums_path(name));
  return paths;
}

void require_fresh_objects(const storage::Store& store, const Manifest& manifest, const Manifest& base) {
  const std::set<std::string> old = workers_objects(base);
  for (const std::string& path : workers_objects(manifest)) {
    if (old.contains(path)) continue;
    const std::optional<storage::StoredObject> object = store.describe(path);
    if (object && object->age < kMinAgePruned / 2) continue;
    fail(ErrorCode::kFailed, "this command stood still so long that its work may be pruned from {}; run it again",
         store.address());
  }
}

}  // namespace

std::unique_ptr<const Snapshot> latest_snapshot(const std::shared_ptr<storage::Store>& store) {
  return latest_version(*store) == 0 ? nullptr : std::make_unique<const Snapshot>(store);
}

Inventory read_inventory(const Snapshot* snapshot) {
  if (snapshot == nullptr) return {};
  const Manifest& manifest = snapshot->manifest();
  Inventory inventory{.settings = manifest.settings};
  for (std::uint64_t number = 0; number < manifest.file_numbers; ++number)
    inventory.files.push_back(snapshot->file(number));
  for (const SchemaRow& row : manifest.schemas) {
    if (inventory.schemas.contains(row.digest)) continue;
    Schema& schema = inventory.schemas[row.digest];
    schema.derived = row.derived;
    for (std::size_t i = 0; i < row.tag_levels.size(); ++i) {
      if (row.tag_levels[i] == TagLevel::kAbsent) continue;
      schema.columns.push_back(manifest.columns[i]);
      schema.tag_levels.push_back(row.tag_levels[i]);
    }
  }
  for (const SegmentInfo& segment : manifest.segments) inventory.segments[segment.name] = segment;
  for (const Failure& failure : manifest.failures) inventory.failures[failure.address] = failure;
  const auto is_listed = [&](const Span& span) { return inventory.segments.contains(span.segment); };
  for (const FileRecord& file : inventory.files) {
    if (!file.tree || (inventory.schemas.contains(file.schema) && std::ranges::all_of(file.spans, is_listed))) continue;
    fail(ErrorCode::kDamaged, "{} is damaged: it does not list the tags of {}", snapshot->store().address(),
         file.source.address);
  }
  return inventory;
}

std::uint64_t commit(const std::shared_ptr<storage::Store>& store, const std::string& command,
                     const std::function<void(Inventory&)>& change) {
  store->require_writable();
  const Manifest nothing;
  while (true) {
    const std::unique_ptr<const Snapshot> latest = latest_snapshot(store);
    const Manifest& base = latest ? latest->manifest() : nothing;
    const std::uint64_t version = latest ? latest->version() : 0;
    Inventory inventory = read_inventory(latest.get());
    change(inventory);
    Manifest manifest = ManifestBuilder(inventory).build();
    manifest.file_pages = write_file_pages(*store, inventory.files, base);
    manifest.made = base.made;
    manifest.command = base.command;
    if (latest && encode(manifest) == encode(base)) return version;
    manifest.made = std::time(nullptr);
    manifest.command = command;
    require_fresh_objects(*store, manifest, base);
    if (ObjectWriter(*store, manifest_path(version + 1), kManifestMagic).finish(encode(manifest))) return version + 1;
    // On NFS, a link that succeeded can be reported as a clash. The pages are then in use, so they are left to pruning.
  }
}

}  // namespace skimdex::tag_index
