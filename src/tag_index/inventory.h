#pragma once

#include <map>

#include "tag_index/snapshot.h"

namespace skimdex::tag_index {

/// The contents of a version, in a form that is easy to edit. Schemas and segments that no file uses are not stored.
struct Inventory {
  Settings settings;
  /// The files, indexed by file number.
  std::vector<FileRecord> files;
  /// The schemas, keyed by digest.
  std::map<std::string, Schema> schemas;
  /// The segments, keyed by name.
  std::map<std::string, SegmentInfo> segments;
  /// The failed inputs, keyed by address. Failure::address may be left empty here.
  std::map<std::string, Failure> failures;
};

/// Pruning spares younger objects, which a writer may be about to commit. commit() refuses new ones of half this age.
inline constexpr std::chrono::hours kMinAgePruned{24};

/// Returns null if the store holds no dataset yet.
std::unique_ptr<const Snapshot> latest_snapshot(const std::shared_ptr<storage::Store>& store);

/// Returns an empty inventory if `snapshot` is null.
Inventory read_inventory(const Snapshot* snapshot);

/// Applies `change` to the latest version and publishes the result as the next, unless nothing changed. If another
/// writer comes first, `change` is applied again, to that writer's version. Returns the version that holds the change.
std::uint64_t commit(const std::shared_ptr<storage::Store>& store, const std::string& command,
                     const std::function<void(Inventory&)>& change);

}  // namespace skimdex::tag_index
