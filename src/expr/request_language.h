#pragma once

#include "expr/catalog.h"

namespace skimdex::expr {

/// What one request adds to the language of a dataset. Nothing of it is stored.
struct RequestLanguage {
  std::vector<Definition> definitions;
  /// It holds for the request's expressions and definitions, and not for the stored ones.
  Dialect dialect = Dialect::kOwn;
  SKIMDEX_FIELDS(definitions, dialect)

  /// Takes definitions of the form NAME=EXPRESSION, and the name of a dialect. Throws if one is wrong.
  static RequestLanguage parse(const std::vector<std::string>& definitions, std::string_view dialect);
};

}  // namespace skimdex::expr
