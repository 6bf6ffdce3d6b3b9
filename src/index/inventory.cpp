#include "index/inventory.h"

#include <set>
#include <unordered_map>

#include "base/checksum.h"
#include "index/object.h"

namespace skimdex {
namespace {

/// Numbers things in the order in which they are first seen.
class Numbering {
 public:
  /// The number of `key`; calls `add` if it is new.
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
    for (SchemaRow& row : manifest_.schemas) widen(row, manifest_.columns.size());
    for (const auto& [address, cause] : inventory_.failures) manifest_.failures.push_back({address, cause});
    return std::move(manifest_);
  }

 private:
  static void widen(SchemaRow& row, std::size_t columns) {
    while (row.holdings.size() < columns) row.holdings.push_back(Holding::kAbsent);
  }

  void add_schema(const std::string& digest) {
    const Schema& schema = inventory_.schemas.at(digest);
    SchemaRow row{.digest = digest, .derived = schema.derived};
    for (std::size_t i = 0; i < schema.columns.size(); ++i) {
      const std::uint32_t column =
          columns_.of(encode(schema.columns[i]), [&] { manifest_.columns.push_back(schema.columns[i]); });
      widen(row, column + 1);
      row.holdings[column] = schema.holdings[i];
    }
    manifest_.schemas.push_back(std::move(row));
  }

  void add_file(std::uint64_t number) {
    const FileRecord& file = inventory_.files[number];
    if (!file.source.address.empty()) ++manifest_.files;
    if (!file.tree) return;
    const std::uint32_t schema = schemas_.of(file.schema, [&] { add_schema(file.schema); });
    std::uint64_t entry = 0;
    for (const Span& span : file.spans) {
      const std::uint32_t segment =
          segments_.of(span.segment, [&] { manifest_.segments.push_back(inventory_.segments.at(span.segment)); });
      Extent* last = manifest_.extents.empty() ? nullptr : &manifest_.extents.back();
      if (last != nullptr && last->segment == segment && last->first_row + last->rows == span.first_row) {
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
};

/// Pages are named for their content, so a version writes only those that it changes.
std::vector<std::string> write_file_pages(Store& store, const std::vector<FileRecord>& files) {
  const std::vector<std::string> listed = store.list("files");
  const std::set<std::string> stored(listed.begin(), listed.end());
  std::vector<std::string> digests;
  for (std::size_t first = 0; first < files.size(); first += kFilesPerPage) {
    const auto page = std::span(files).subspan(first, std::min(kFilesPerPage, files.size() - first));
    const std::string bytes = encode(std::vector(page.begin(), page.end()));
    digests.push_back(digest(bytes));
    if (!stored.contains(digests.back()))
      ObjectWriter(store, file_page_path(digests.back()), kFilePageMagic).finish(bytes);
  }
  return digests;
}

}  // namespace

Inventory read_inventory(const std::shared_ptr<Store>& store, std::uint64_t version) {
  if (version == 0) return {};
  const Snapshot snapshot(store, version);
  const Manifest& manifest = snapshot.manifest();
  Inventory inventory{.settings = manifest.settings};
  for (std::uint64_t number = 0; number < manifest.file_numbers; ++number)
    inventory.files.push_back(snapshot.file(number));
  for (const SchemaRow& row : manifest.schemas) {
    Schema& schema = inventory.schemas[row.digest];
    schema.derived = row.derived;
    for (std::size_t i = 0; i < row.holdings.size(); ++i) {
      if (row.holdings[i] == Holding::kAbsent) continue;
      schema.columns.push_back(manifest.columns[i]);
      schema.holdings.push_back(row.holdings[i]);
    }
  }
  for (const SegmentInfo& segment : manifest.segments) inventory.segments[segment.name] = segment;
  for (const Failure& failure : manifest.failures) inventory.failures[failure.address] = failure.cause;
  return inventory;
}

std::uint64_t commit(const std::shared_ptr<Store>& store, const std::function<void(Inventory&)>& change) {
  while (true) {
    const std::uint64_t latest = latest_version(*store);
    Inventory inventory = read_inventory(store, latest);
    change(inventory);
    Manifest manifest = ManifestBuilder(inventory).build();
    manifest.file_pages = write_file_pages(*store, inventory.files);
    const std::string bytes = encode(manifest);
    if (latest > 0 && ObjectReader(*store, manifest_path(latest), kManifestMagic).root() == bytes) return latest;
    if (ObjectWriter(*store, manifest_path(latest + 1), kManifestMagic).finish(bytes)) return latest + 1;
  }
}

}  // namespace skimdex
