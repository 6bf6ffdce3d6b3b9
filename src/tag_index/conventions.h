// Recognises trees and id columns by the names that experiments usually give them.
#pragma once

#include "expr/catalog.h"
#include "tag_index/manifest.h"

namespace skimdex::tag_index {

/// Returns those trees of a file whose names best suggest that they hold the events.
std::vector<std::string> event_tree_candidates(std::span<const std::string> paths);

/// Returns the name by which ALICE's indices know a tree: `O2track` for `DF_1/O2track_iu`. It is empty for other trees.
std::string table_name(std::string_view tree_path);

/// Returns the table_name() of the tree whose entry numbers a branch holds, as `fIndexTracks_Pos` does of `O2track`.
std::optional<std::string> indexed_table(std::string_view tree_path, std::string_view branch);

enum class IdRole : std::uint8_t { kRun, kLumi, kEvent };

std::optional<IdRole> id_role(std::string_view column_name);

/// Guesses the names for Settings::ids. Returns none unless one column is clearly the event number.
std::vector<std::string> find_id_columns(const expr::Catalog& catalog);

/// Returns whether the name suggests an id field other than run, lumi and event, as Belle II's `__experiment__` does.
bool is_further_id_field(const ColumnInfo& column);

/// The columns of a dataset whose names occur only in simulation, such as `genWeight`.
class GeneratorColumns {
 public:
  explicit GeneratorColumns(const Manifest& manifest);

  [[nodiscard]] bool are_in(const SchemaRow& schema) const;

 private:
  std::vector<std::size_t> indices_;
};

}  // namespace skimdex::tag_index
