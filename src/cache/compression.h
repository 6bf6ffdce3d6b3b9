#pragma once

#include <string>

#include "base/buffer.h"

namespace skimdex::cache {

/// Compresses with Zstandard, at its fastest usual level.
std::string compress(std::string_view plain);
/// Throws ErrorCode::kDamaged unless compress() made the bytes.
Buffer<char> decompress(std::string_view compressed);

}  // namespace skimdex::cache
