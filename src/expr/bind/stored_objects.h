#pragma once

#include "expr/bind/bound.h"
#include "expr/binder.h"

namespace skimdex::expr {

/// Presents the columns of a catalog as arrays, objects and collections. The arguments must outlive it, and it must
/// outlive what it returns.
class StoredObjects {
 public:
  StoredObjects(Graph& graph, const Catalog& catalog, const Leaves& leaves)
      : graph_(graph),
        catalog_(catalog),
        leaves_(leaves),
        has_joins_(
            std::ranges::any_of(catalog.columns(), [](const ColumnInfo& each) { return !each.presence.empty(); })) {}

  /// Returns the column with this full name, or else what the columns `name.*` and `name_*` make up.
  std::optional<Bound> find(const std::string& name);
  /// Returns the objects that `name` stands for with one of the catalog's prefixes before it.
  std::optional<Bound> find_with_prefix(const std::string& name);
  /// Puts `value`, which is shared and has the column's shape, in place of a column. Call it before find().
  void replace(const std::string& name, Expr value) { replacements_[name] = std::move(value); }
  /// Makes a reduction of joined arrays missing in the events that their join lacks.
  Expr where_joined(Expr reduction);
  /// Returns the innermost vector of a flat record that `name` is or lies in, or an empty text.
  [[nodiscard]] std::string flat_vector_of(std::string name) const;

 private:
  /// One object of a collection.
  struct Row {
    /// Its position in the flat arrays of its members.
    Expr position;
    /// The number of rows of Bound::rows that lie above it.
    std::size_t depth = 0;
    /// The outermost collection: its loop, its length, and the column that gives that.
    Variable variable;
    Expr count;
    std::string counted;
  };

  Expr leaf(const std::string& name);
  /// Returns `stored`, which has the values of the column `name`, or what a variation puts in their place.
  Expr varied(const std::string& name, Expr stored);
  /// Returns the lengths of the rows that the array `name` fills, as for Bound::rows.
  std::vector<Expr> rows_of(const std::string& name);
  /// Returns the last column of row lengths under the opaque array `name`, or an empty text.
  [[nodiscard]] std::string innermost_lengths(const std::string& name) const;
  /// Returns the rest of each name that starts with `prefix` and a separator, and the first form of its column.
  /// One of the catalog's suffixes may come before the separator.
  const std::map<std::string, const ColumnInfo*>& members_of(const std::string& prefix);
  /// Returns whether some members of `prefix` have one of the catalog's suffixes.
  [[nodiscard]] bool has_suffixed_members(const std::string& prefix);
  [[nodiscard]] std::string column_to_count(const std::map<std::string, const ColumnInfo*>& members) const;
  /// As column_to_count, but by the record's own counters. Returns nothing if `prefix` is no part of a flat record.
  std::optional<std::string> column_to_count_in_flat_record(const std::string& prefix);
  /// Returns the elements of the vector `name` that belong to `row`, an element of the vector around it.
  Bound inner_flat_vector(const std::string& name, const Row& row);

  std::optional<Bound> column_of_event(const std::string& name);
  Bound collection(const std::string& prefix, const std::string& counted);
  Bound object(const std::string& prefix, const std::optional<Row>& row);
  std::optional<Bound> member(const std::string& prefix, const std::string& name, const std::optional<Row>& row);
  /// Returns the part of the column `name` that belongs to `row`.
  Bound column_of_row(const std::string& name, const Row& row);
  /// Makes a file's event fail in which `array`, with `size` elements for each object, does not fit the collection.
  Expr checked(const Expr& array, const Row& row, Wide size);
  Expr identity(const std::string& name, const std::optional<Row>& row);

  Graph& graph_;
  const Catalog& catalog_;
  const Leaves& leaves_;
  bool has_joins_;
  std::map<std::string, Expr> replacements_;
  std::map<std::string, std::optional<Bound>> found_;
  std::map<std::string, std::map<std::string, const ColumnInfo*>> members_;
  std::map<Wide, std::string> prefixes_by_identity_;
};

}  // namespace skimdex::expr
