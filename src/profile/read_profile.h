#pragma once

#include "tag_index/profile.h"

namespace skimdex {

/// Reads `all[index]`, which may extend one of the others. Its plug-ins have no digests yet. Throws
/// ErrorCode::kBadRequest, with the file and line.
Profile read_profile(std::span<const ProfileText> all, std::size_t index);

}  // namespace skimdex
