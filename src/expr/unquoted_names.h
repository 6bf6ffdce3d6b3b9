// Finds names such as `cell[1]` or `a/b` that were typed without the backticks that they need.
#pragma once

#include <optional>

#include "expr/catalog.h"
#include "expr/expr.h"

namespace skimdex::expr {

struct UnquotedName {
  std::string name;
  Place place;
};

/// Returns the longest such name of a column that stands in `source`, outside of quotes.
std::optional<UnquotedName> find_unquoted_name(std::string_view source, const Catalog& catalog);

/// Returns `error`, which is about `source`, with the right spelling of such a name at the end of its first line.
Error with_backtick_hint(const Error& error, std::string_view source, const Catalog& catalog);

}  // namespace skimdex::expr
