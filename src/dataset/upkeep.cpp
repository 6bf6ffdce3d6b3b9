// The verbs that maintain a dataset's versions and segments.
#include "skimdex/upkeep.h"

#include "client/client.h"
#include "execute/remote.h"
#include "ingest/compact.h"
#include "tag_index/format_1.h"
#include "tag_index/prune.h"

namespace skimdex {

CompactReport compact(const std::string& dataset, const RunOptions& run) {
  const std::shared_ptr<storage::Store> store = tag_index::open_existing(dataset);
  const tag_index::Snapshot snapshot(store);
  const std::uint64_t version = ingest::merge_segments(store, snapshot, tag_index::kEverything, run);
  const std::uint64_t before = snapshot.count_segments();
  return {version, before,
          version == snapshot.version() ? before : tag_index::Snapshot(store, version).count_segments()};
}

PruneReport prune(const std::string& dataset, std::uint64_t keep, const RunOptions& run) {
  if (keep == 0) fail(ErrorCode::kBadRequest, "at least one version must be kept");
  return tag_index::prune_store(tag_index::open_existing(dataset), keep, run);
}

std::vector<VersionDescription> versions(const std::string& dataset) {
  std::vector<VersionDescription> all;
  if (net::is_url(dataset)) {
    for (const execute::VersionsCall::Version& told :
         execute::Remote::at(dataset, 0).ask(execute::VersionsCall(), {})) {
      all.push_back({all.size() + 1, told.is_expired, std::chrono::sys_seconds(std::chrono::seconds(told.made)),
                     told.command, told.files, told.events});
    }
    return all;
  }
  const std::shared_ptr<storage::Store> store = tag_index::open_existing(dataset);
  for (std::uint64_t version = 1, latest = tag_index::latest_version(*store); version <= latest; ++version) {
    const tag_index::ObjectReader object(*store, tag_index::manifest_path(version), tag_index::kManifestMagic);
    tag_index::VersionRoot root;
    if (!object.root().empty()) root = tag_index::root_without_pages(object);
    all.push_back({version, object.root().empty(), std::chrono::sys_seconds(std::chrono::seconds(root.made)),
                   root.command, root.files.summary.items, root.files.summary.events});
  }
  return all;
}

}  // namespace skimdex
