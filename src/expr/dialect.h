#pragma once

#include <cstdint>
#include <string_view>

namespace skimdex::expr {

/// Whose meanings an expression has where the tools differ. docs/pasted-cuts.md lists the differences.
enum class Dialect : std::uint8_t { kOwn, kDraw, kRDataFrame };

/// Takes "draw", "rdataframe", or an empty name for skimdex's own. Throws ErrorCode::kBadRequest for any other.
Dialect dialect_named(std::string_view name);
std::string_view dialect_name(Dialect dialect);

}  // namespace skimdex::expr
