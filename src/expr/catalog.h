#pragma once

#include <unordered_map>

#include "base/column.h"
#include "expr/labels.h"

namespace skimdex {

/// A name for an expression.
struct Definition {
  std::string name;
  std::string expression;

  SKIMDEX_FIELDS(name, expression)
  bool operator==(const Definition&) const = default;
};

/// The names that an expression may use. It refers to its arguments, which must outlive it.
class Catalog {
 public:
  /// A name stands more than once in `columns` when files differ on its type.
  Catalog(std::span<const ColumnInfo> columns, std::span<const Definition> definitions,
          std::span<const LabelInfo> labels = {});

  /// The full names that `typed` can mean: itself, else those of which it is the alias, else those that end in it.
  [[nodiscard]] std::vector<std::string> matches(std::string_view typed) const;
  /// Whether a column has this full name, or a definition this name.
  [[nodiscard]] bool knows(std::string_view name) const;
  /// Every form that the column of this full name has in some file.
  [[nodiscard]] std::vector<const ColumnInfo*> forms(std::string_view name) const;
  /// Null if there is none of this name.
  [[nodiscard]] const LabelInfo* label(std::string_view name) const;
  /// "; did you mean ...?", or nothing.
  [[nodiscard]] std::string suggestion(std::string_view typed) const;

  [[nodiscard]] std::span<const ColumnInfo> columns() const { return columns_; }
  [[nodiscard]] std::span<const Definition> definitions() const { return definitions_; }
  [[nodiscard]] std::span<const LabelInfo> labels() const { return labels_; }

 private:
  std::span<const ColumnInfo> columns_;
  std::span<const Definition> definitions_;
  std::span<const LabelInfo> labels_;
  std::unordered_multimap<std::string_view, const ColumnInfo*> by_name_;
};

/// Throws unless `name` can be given to a definition or a label, which `what` names.
void require_plain_name(std::string_view name, std::string_view what);

/// The part of a dotted name after its last separator.
std::string_view member_name(std::string_view name);

/// Whether a glob of --tags matches the column's name, its alias, or its name from some member on.
bool column_matches(const std::string& pattern, const ColumnInfo& column);

}  // namespace skimdex
