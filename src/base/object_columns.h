// An object has a column of Type::kOpaque, and its members have columns of their own.
#pragma once

#include <string_view>

namespace skimdex::inline base {

/// Ends the opaque_reason of objects whose class stores nothing, so that there is nothing left to read of them.
inline constexpr std::string_view kWithNoMembers = " with no data members";

}  // namespace skimdex::inline base
