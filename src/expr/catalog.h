#pragma once

#include <unordered_map>

#include "base/column.h"
#include "expr/dialect.h"
#include "expr/labels.h"
#include "expr/lookup_table.h"

namespace skimdex::expr {

/// A named expression, as --define gives it.
struct Definition {
  std::string name;
  std::string expression;

  SKIMDEX_FIELDS(name, expression)
  bool operator==(const Definition&) const = default;
};

/// What takes the place of some columns, definitions or labels.
using Variation = std::vector<Definition>;

/// How the name of a collection leads to its members, where they are not named `NAME.*` or `NAME_*`.
struct CollectionNames {
  /// With the suffix `Aux`, the columns `JetsAux.*` are members of `Jets`.
  std::vector<std::string> suffixes;
  /// With the prefix `Analysis`, `Jets` stands for `AnalysisJets`, unless it names something itself.
  std::vector<std::string> prefixes;

  SKIMDEX_FIELDS(suffixes, prefixes)
  bool operator==(const CollectionNames&) const = default;
  [[nodiscard]] bool empty() const { return suffixes.empty() && prefixes.empty(); }
};

/// The names that an expression may use. The constructor's arguments must outlive the catalog.
class Catalog {
 public:
  /// A name appears more than once in `columns` if its type differs between files.
  Catalog(std::span<const ColumnInfo> columns, std::span<const Definition> definitions,
          std::span<const LabelInfo> labels = {});

  /// Gives expressions, and the definitions from `first_definition` on, the meanings of `dialect`.
  void use_dialect(Dialect dialect, std::size_t first_definition) {
    dialect_ = dialect;
    first_in_dialect_ = first_definition;
  }
  [[nodiscard]] Dialect dialect() const { return dialect_; }
  /// Returns whether the dataset has the definition, and not just one request.
  [[nodiscard]] bool is_stored(std::size_t definition) const { return definition < first_in_dialect_; }
  [[nodiscard]] Dialect dialect_of_definition(std::size_t index) const {
    return is_stored(index) ? Dialect::kOwn : dialect_;
  }

  void use_collection_names(CollectionNames names) { collection_names_ = std::move(names); }
  [[nodiscard]] const CollectionNames& collection_names() const { return collection_names_; }

  /// `tables` must outlive the catalog.
  void use_tables(std::span<const LookupTable> tables) { tables_ = tables; }
  [[nodiscard]] std::span<const LookupTable> tables() const { return tables_; }
  /// Makes a cut pass the events that pass it under any of `variations`, which must outlive the catalog.
  void vary_cuts(std::span<const Variation> variations, bool only_in_simulation) {
    cut_variations_ = variations;
    varies_only_simulation_ = only_in_simulation;
  }
  [[nodiscard]] std::span<const Variation> cut_variations() const { return cut_variations_; }
  [[nodiscard]] bool varies_only_simulation() const { return varies_only_simulation_; }
  /// Only a whole dataset knows its sums of weights.
  void allow_sum_of_weights() { allows_sum_of_weights_ = true; }
  [[nodiscard]] bool allows_sum_of_weights() const { return allows_sum_of_weights_; }

  /// Returns the full names that match `typed`: exactly, or else by alias, or else by their last members.
  [[nodiscard]] std::vector<std::string> matches(std::string_view typed) const;
  /// Returns whether `name` is the full name of a column, or the name of a definition.
  [[nodiscard]] bool knows(std::string_view name) const;
  /// Returns each variant (type and shape) that the column with this full name has in some file.
  [[nodiscard]] std::vector<const ColumnInfo*> forms(std::string_view name) const;
  /// Returns the names of the columns that match a glob and whose values can be read, in order. A name may repeat.
  [[nodiscard]] std::vector<std::string> readable_matching(const std::string& glob) const;
  /// Returns each expression that a tree's alias of this name stands for in some file.
  [[nodiscard]] std::set<std::string> formulas(std::string_view name) const;
  /// Some files have flags that they give no names, such as triggers without a menu. An opaque column such as `HLT_*`
  /// stands for them. Returns the one that `name` would belong to, or null.
  [[nodiscard]] const ColumnInfo* unnamed_flags_like(std::string_view name) const;
  /// Returns null if no label has this name.
  [[nodiscard]] const LabelInfo* label(std::string_view name) const;
  /// Returns "; did you mean ...?" for an error message, or an empty string if no name is close. `known` has
  /// names to offer beside the catalog's own.
  [[nodiscard]] std::string suggestion(std::string_view typed, std::vector<std::string> known = {}) const;

  [[nodiscard]] std::span<const ColumnInfo> columns() const { return columns_; }
  /// Returns the names of the columns that an expression can give only in backticks. A name may repeat.
  [[nodiscard]] std::span<const std::string_view> names_needing_backticks() const { return names_needing_backticks_; }
  [[nodiscard]] std::span<const Definition> definitions() const { return definitions_; }
  [[nodiscard]] std::span<const LabelInfo> labels() const { return labels_; }

 private:
  std::span<const ColumnInfo> columns_;
  std::span<const Definition> definitions_;
  std::span<const LabelInfo> labels_;
  std::unordered_multimap<std::string_view, const ColumnInfo*> by_name_;
  std::vector<std::string_view> names_needing_backticks_;
  CollectionNames collection_names_;
  std::span<const LookupTable> tables_;
  std::span<const Variation> cut_variations_;
  bool varies_only_simulation_ = false;
  bool allows_sum_of_weights_ = false;
  Dialect dialect_ = Dialect::kOwn;
  std::size_t first_in_dialect_ = SIZE_MAX;
};

/// Throws unless `name` is valid for a definition or a label. `what` says which of the two, for the message.
void require_plain_name(std::string_view name, std::string_view what);

/// Returns the part of a dotted name after its last separator.
std::string_view member_name(std::string_view name);

/// Returns whether a name can stand in an expression only in backticks.
bool needs_backticks(std::string_view name);

/// Returns whether a glob matches a branch's name. Brackets in it may also stand for themselves, as in `hit[0].*`, and
/// a name in backticks matches only itself.
bool branch_matches(const std::string& pattern, const std::string& name);

/// Returns whether a glob of --tags matches the column's name, its alias, or the part of its name after a separator.
bool column_matches(const std::string& pattern, const ColumnInfo& column);

}  // namespace skimdex::expr
