// A writer refers only to objects of the latest version, and to those that it has just written. So an old object that
// no unexpired version refers to will never be needed again.
#include "tag_index/prune.h"

#include <set>

#include "base/report.h"
#include "tag_index/format_1.h"
#include "tag_index/inventory.h"
#include "tag_index/segment.h"

namespace skimdex::tag_index {
namespace {

/// Collects the paths of the objects that some versions need. A page that they share is read once.
class ObjectsInUse {
 public:
  ObjectsInUse(const std::shared_ptr<storage::Store>& store, const RunOptions& run)
      : store_(*store), pages_(store), run_(run) {}

  /// Returns false if the version has expired.
  bool add_version(std::uint64_t version) {
    paths.insert(manifest_path(version));
    const ObjectReader object(store_, manifest_path(version), kManifestMagic);
    if (object.root().empty()) return false;
    if (object.format() == 1) {
      std::ranges::move(FlatManifest::of(object).objects(), std::inserter(paths, paths.end()));
      return true;
    }
    const auto root = decode<VersionRoot>(object.root());
    add_page(root.failures);
    if (add_page(root.catalog)) {
      for (const Join& join : read_manifest(root, pages_).settings.joins) {
        for (const JoinedFile& file : join.files) add_source(file.source);
      }
    }
    add_tree(root.files, [&](const TreeEntry& item, const TreePlace&) {
      file_in(item).for_each_source([&](const SourceRef& source) { add_source(source); });
    });
    add_tree(root.extents, [&](const TreeEntry& item, const TreePlace& place) {
      const SegmentInfo segment = extent_in(item, place).segment;
      paths.insert(segment_path(segment.name));
      add_page(segment.filter_page);
    });
    add_tree(root.lookup, [](const TreeEntry&, const TreePlace&) {});
    return true;
  }

  std::set<std::string> paths;

 private:
  /// Returns whether the page is new.
  bool add_page(const PageRef& page) {
    throw_if_cancelled(run_);
    if (page.object == 0 || !seen_.emplace(page.object, page.offset).second) return false;
    paths.insert(pages_path(page.object));
    return true;
  }

  void add_source(const SourceRef& source) {
    if (!source.checksums.object.empty()) paths.insert(checksums_path(source.checksums.object));
  }

  void add_tree(const TreeEntry& root, const PageTree::Visitor& visitor) {
    const auto is_new = [&](const TreeEntry& entry, const TreePlace& place) {
      return place.is_item || add_page(decode<PageRef>(entry.value));
    };
    PageTree(pages_, root).walk(is_new, visitor);
  }

  const storage::Store& store_;
  PageReader pages_;
  const RunOptions& run_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen_;
};

}  // namespace

PruneReport prune_store(const std::shared_ptr<storage::Store>& store, std::uint64_t keep, const RunOptions& run) {
  store->require_writable();
  PruneReport report;
  const std::uint64_t latest = latest_version(*store);
  // If the latest version is unusable, an older one may be the only intact one, so nothing is pruned.
  ObjectsInUse used(store, run);
  if (!used.add_version(latest) && latest == latest_version(*store)) return report;
  for (std::uint64_t version = 1; version + std::min(keep, latest) <= latest; ++version) {
    throw_if_cancelled(run);
    if (is_expired(*store, version)) continue;
    const bool has_expired = ObjectWriter(*store, manifest_path(version), kManifestMagic).finish_as_replacement({});
    ++(has_expired ? report.versions_expired : report.versions_in_use);
  }

  // List before finding what is in use: an object that is old now and unused later cannot have been adopted between.
  std::vector<std::pair<std::string, storage::StoredObject>> stored;
  for (const std::string folder : {"segments", "checksums", "pages", "files", "versions"}) {
    for (const storage::StoredObject& object : store->describe_all(folder)) {
      if (folder != "versions" || object.name.starts_with('.')) stored.emplace_back(folder + "/" + object.name, object);
    }
  }
  for (std::uint64_t version = 1, last = latest_version(*store); version <= last; ++version) {
    throw_if_cancelled(run);
    if (used.add_version(version) || version < last) continue;
    last = latest_version(*store);
    if (version == last) fail(ErrorCode::kDamaged, "the latest version of {} has expired", store->address());
  }
  for (const auto& [path, object] : stored) {
    throw_if_cancelled(run);
    if (used.paths.contains(path)) continue;
    if (object.age > kMinAgePruned) store->remove(path);
    (object.age > kMinAgePruned ? report.bytes_freed : report.bytes_waiting) += object.size_bytes;
  }
  return report;
}

}  // namespace skimdex::tag_index
