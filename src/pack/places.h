// Telling packs, and the names in them, from other paths.
#pragma once

#include <optional>

#include "net/address.h"

namespace skimdex {

bool is_pack_folder(const std::string& path);

/// For a pack's folder, a path that goes on into one, or a pack:// address. The name may be empty, or a pattern.
std::optional<PackedAddress> place_in_pack(const std::string& path);

}  // namespace skimdex
