#include "tag_index/format_1.h"

#include "tag_index/segment.h"
#include "tag_index/version_writer.h"

namespace skimdex::tag_index {
namespace {

constexpr std::string_view kFilePageMagic = "SKXFILES";

std::string file_page_path(const std::string& name) { return "files/" + name; }

}  // namespace

std::vector<std::string> FlatManifest::objects() const {
  std::vector<std::string> paths;
  std::ranges::transform(file_pages, std::back_inserter(paths), file_page_path);
  std::ranges::transform(segments, std::back_inserter(paths), segment_path, &SegmentInfo::name);
  return paths;
}

VersionRoot root_without_pages(const ObjectReader& version) {
  if (version.format() != 1) return decode<VersionRoot>(version.root());
  const FlatManifest flat = FlatManifest::of(version);
  VersionRoot root{.made = flat.made, .command = flat.command};
  root.files.summary.items = flat.files;
  for (const FlatManifest::Extent& extent : flat.extents) root.files.summary.events += extent.rows;
  return root;
}

VersionRoot convert_format_1(const ObjectReader& version, const storage::Store& store, storage::Store& converted) {
  const FlatManifest flat = FlatManifest::of(version);
  Manifest manifest{.columns = flat.columns};
  for (const FlatManifest::Schema& row : flat.schemas) {
    version.require(row.tag_levels.size() == flat.columns.size(), "a schema does not fit the columns");
    manifest.schemas.push_back({row.digest, row.tag_levels, row.derived});
  }
  Inventory inventory;
  inventory.settings = flat.settings;
  // Format 1 does not say whether the user named the ids.
  inventory.settings.are_ids_named = !flat.settings.profile.ids.empty();
  inventory.schemas = manifest.whole_schemas();
  for (const SegmentInfo& segment : flat.segments) inventory.new_segments[segment.name] = segment;
  for (const Failure& failure : flat.failures) inventory.failures[failure.address] = failure;
  for (const std::string& name : flat.file_pages) {
    const ObjectReader page(store, file_page_path(name), kFilePageMagic);
    for (FileRecord& file : decode<std::vector<FileRecord>>(page.root(), page.format()))
      inventory.add_file(std::move(file));
  }
  version.require(inventory.file_numbers() == flat.file_numbers, "it does not list all its files");
  VersionRoot root = write_version(inventory, converted);
  root.made = flat.made;
  root.command = flat.command;
  return root;
}

}  // namespace skimdex::tag_index
