// What experiments call their trees and id columns.
#pragma once

#include "expr/catalog.h"

namespace skimdex {

/// Those of a file's trees whose names suit events best.
std::vector<std::string> event_tree_candidates(std::span<const std::string> paths);

enum class IdRole : std::uint8_t { kRun, kLumi, kEvent };

std::optional<IdRole> id_role(std::string_view column_name);

/// Names for Settings::ids; none unless one column is clearly the event number.
std::vector<std::string> find_id_columns(const Catalog& catalog);

}  // namespace skimdex
