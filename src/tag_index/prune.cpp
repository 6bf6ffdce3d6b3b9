// A writer refers only to objects of the latest version, and to those that it has just written. So an old object that
// no unexpired version refers to will never be needed again.
#include "tag_index/prune.h"

#include <set>

#include "base/report.h"
#include "tag_index/inventory.h"
#include "tag_index/segment.h"

namespace skimdex::tag_index {
namespace {

std::set<std::string> objects_in_use(const std::shared_ptr<storage::Store>& store, const RunOptions& run) {
  std::set<std::string> used;
  for (std::uint64_t version = 1, latest = latest_version(*store); version <= latest; ++version) {
    throw_if_cancelled(run);
    used.insert(manifest_path(version));
    const std::optional<Manifest> manifest = find_manifest(*store, version);
    if (!manifest && version == latest) {
      latest = latest_version(*store);
      if (version == latest) fail(ErrorCode::kDamaged, "the latest version of {} has expired", store->address());
    }
    if (!manifest) continue;
    for (const SegmentInfo& segment : manifest->segments) used.insert(segment_path(segment.name));
    for (const std::string& page : manifest->file_pages) used.insert(file_page_path(page));
    for (const std::string& name : manifest->checksum_objects) used.insert(checksums_path(name));
  }
  return used;
}

}  // namespace

PruneReport prune_store(const std::shared_ptr<storage::Store>& store, std::uint64_t keep, const RunOptions& run) {
  store->require_writable();
  PruneReport report;
  const std::uint64_t latest = latest_version(*store);
  // If the latest version is unusable, an older one may be the only intact one, so nothing is pruned.
  if (!find_manifest(*store, latest) && latest == latest_version(*store)) return report;
  for (std::uint64_t version = 1; version + std::min(keep, latest) <= latest; ++version) {
    throw_if_cancelled(run);
    if (is_expired(*store, version)) continue;
    const bool has_expired = ObjectWriter(*store, manifest_path(version), kManifestMagic).finish_as_replacement({});
    ++(has_expired ? report.versions_expired : report.versions_in_use);
  }

  // List before finding what is in use: an object that is old now and unused later cannot have been adopted between.
  std::vector<std::pair<std::string, storage::StoredObject>> stored;
  for (const std::string folder : {"segments", "checksums", "files", "versions"}) {
    for (const storage::StoredObject& object : store->describe_all(folder)) {
      if (folder != "versions" || object.name.starts_with('.')) stored.emplace_back(folder + "/" + object.name, object);
    }
  }
  const std::set<std::string> used = objects_in_use(store, run);
  for (const auto& [path, object] : stored) {
    throw_if_cancelled(run);
    if (used.contains(path)) continue;
    if (object.age > kMinAgePruned) store->remove(path);
    (object.age > kMinAgePruned ? report.bytes_freed : report.bytes_waiting) += object.size_bytes;
  }
  return report;
}

}  // namespace skimdex::tag_index
