// The inner loops of writing a block. kernels.cpp compiles them for each vector target.
#pragma once

#include <span>

#include "tag_index/layout.h"

namespace skimdex::tag_index {

/// Returns the least and the greatest of `keys`, which must not be empty.
std::pair<Key, Key> bounds_of(std::span<const Key> keys);

/// Writes each key less `least` to `out`, which has packed_bytes(). For packings of 4 bits and more.
void pack_codes(std::span<const Key> keys, Key least, Packing packing, char* out);

}  // namespace skimdex::tag_index
