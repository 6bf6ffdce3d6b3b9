// Recognises packs, and names inside packs, among ordinary paths.
#pragma once

#include <optional>

#include "net/address.h"

namespace skimdex::pack {

bool is_pack_folder(const std::string& path);

/// Splits a path into a pack, or a pack:// address, into store and name, if it is one. The name may be empty or a glob.
std::optional<net::PackedAddress> split_pack_path(const std::string& path);

}  // namespace skimdex::pack
