// What experiments call their trees and id columns.
#pragma once

#include "expr/catalog.h"
#include "tag_index/manifest.h"

namespace skimdex {

/// Those of a file's trees whose names suit events best.
std::vector<std::string> event_tree_candidates(std::span<const std::string> paths);

enum class IdRole : std::uint8_t { kRun, kLumi, kEvent };

std::optional<IdRole> id_role(std::string_view column_name);

/// Names for Settings::ids; none unless one column is clearly the event number.
std::vector<std::string> find_id_columns(const Catalog& catalog);

/// Whether it is named as a part of an id beside run, lumi block and event, such as Belle II's `__experiment__`.
bool is_further_id_field(const ColumnInfo& column);

/// The columns of a dataset that are named as only those of simulation are, such as `genWeight`.
class GeneratorColumns {
 public:
  explicit GeneratorColumns(const Manifest& manifest);

  [[nodiscard]] bool are_in(const SchemaRow& schema) const;

 private:
  std::vector<std::size_t> places_;
};

}  // namespace skimdex
