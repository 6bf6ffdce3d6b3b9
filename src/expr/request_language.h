#pragma once

#include "expr/catalog.h"

namespace skimdex::expr {

/// What one request adds to the language of a dataset. Nothing of it is stored.
struct RequestLanguage {
  std::vector<Definition> definitions;
  /// It holds for the request's expressions and definitions, and not for the stored ones.
  Dialect dialect = Dialect::kOwn;
  std::vector<LookupTable> tables;
  /// The variations of an analysis, less their weights. Cuts use them only if `varies_cuts`; see Catalog::vary_cuts().
  std::vector<Variation> variations;
  bool varies_cuts = false;
  SKIMDEX_FIELDS(definitions, dialect, tables, variations, varies_cuts)

  struct Origin {
    /// Such as "a.yaml, line 7".
    std::string place;
    /// For a region, the cuts that its definition joins, each with its own place.
    std::vector<std::pair<std::string, std::string>> steps;
  };
  /// Where the first definitions were written, for errors. This is not sent.
  std::vector<Origin> origins;

  [[nodiscard]] bool is_empty() const {
    return definitions.empty() && dialect == Dialect::kOwn && tables.empty() && variations.empty();
  }

  /// Takes definitions of the form NAME=EXPRESSION, and the name of a dialect. Throws if one is wrong.
  static RequestLanguage parse(const std::vector<std::string>& definitions, std::string_view dialect);
};

}  // namespace skimdex::expr
