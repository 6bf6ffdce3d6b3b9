#pragma once

#include <map>

#include "tag_index/snapshot.h"

namespace skimdex {

/// All that a version says, in a form that is easy to change. Schemas and segments that no file uses are not stored.
struct Inventory {
  Settings settings;
  /// By number.
  std::vector<FileRecord> files;
  /// By digest.
  std::map<std::string, Schema> schemas;
  /// By name.
  std::map<std::string, SegmentInfo> segments;
  /// By address, which they need not repeat.
  std::map<std::string, Failure> failures;
};

/// Pruning spares what is younger, since a writer may be about to commit it. commit() takes nothing of half this age.
inline constexpr std::chrono::hours kLeastAgePruned{24};

/// Nothing if the store holds no dataset yet.
std::unique_ptr<const Snapshot> latest_snapshot(const std::shared_ptr<Store>& store);

/// Empty for null.
Inventory read_inventory(const Snapshot* snapshot);

/// Applies `change` to the latest version and publishes the result as the next, unless nothing changed. If another
/// writer comes first, `change` is applied again, to that writer's version. Returns the version that holds the change.
std::uint64_t commit(const std::shared_ptr<Store>& store, const std::string& command,
                     const std::function<void(Inventory&)>& change);

}  // namespace skimdex
