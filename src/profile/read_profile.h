#pragma once

#include "tag_index/profile.h"

namespace skimdex::profile {

/// Parses `all[index]`, which may extend another profile in `all`. The digests of its plug-ins are left empty. Throws
/// ErrorCode::kBadRequest, naming the file and line.
tag_index::Profile read_profile(std::span<const tag_index::ProfileText> all, std::size_t index);

}  // namespace skimdex::profile
