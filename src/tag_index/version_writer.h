#pragma once

#include "tag_index/inventory.h"

namespace skimdex::tag_index {

/// Writes the pages in which `inventory` differs from its base, and returns the root of that version. The root has the
/// time and the command of the base.
VersionRoot write_version(const Inventory& inventory, storage::Store& store);

/// Returns the keys that a file has in the lookup tree.
std::vector<TreeKey> lookup_keys(std::uint64_t number, const FileRecord& file);

}  // namespace skimdex::tag_index
