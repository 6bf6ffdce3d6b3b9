#include "expr/dialect.h"

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace skimdex::expr {
namespace {

constexpr std::array<std::string_view, 3> kDialectNames = {"", "draw", "rdataframe"};

}  // namespace

Dialect dialect_named(std::string_view name) {
  const auto* found = std::ranges::find(kDialectNames, name);
  if (found == kDialectNames.end())
    fail(ErrorCode::kBadRequest, "the dialect is draw or rdataframe, and not '{}'", name);
  return static_cast<Dialect>(found - kDialectNames.begin());
}

std::string_view dialect_name(Dialect dialect) {
  if (dialect > Dialect::kRDataFrame) fail(ErrorCode::kBadRequest, "the dialect is unknown");
  return kDialectNames[static_cast<std::size_t>(dialect)];
}

}  // namespace skimdex::expr
