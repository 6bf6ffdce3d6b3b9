#pragma once

#include "tag_index/stored_tags.h"

namespace skimdex::tag_index {

/// One column of a segment that is being built.
struct TagData {
  std::string name;
  /// For an array, the tag that holds its lengths.
  std::string lengths;
  ColumnData data;
};

/// Works out which tags the settings ask for in one schema, and reads them.
class TagSet {
 public:
  TagSet(const Settings& settings, std::vector<ColumnInfo> columns);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  /// Returns the tags that make up the id, or none unless this schema has all of them as integers.
  [[nodiscard]] const std::vector<std::string>& ids() const { return ids_; }

  /// Estimates the memory that read() takes for each entry.
  [[nodiscard]] double bytes_per_entry(const ColumnSource& source) const;
  /// Reads the tags, which are the same and in the same order for every source of this schema. `stored` may be null.
  [[nodiscard]] std::vector<TagData> read(ColumnSource& source, EntryRange entries, StoredTags* stored) const;

 private:
  struct Derived {
    std::string name;
    expr::Expr expr;
  };

  [[nodiscard]] std::vector<TagData> read_columns(ColumnSource& source, EntryRange entries, StoredTags* stored) const;
  /// Makes a column or definition a tag. Returns its expression, or nothing unless it is stored as one value an event.
  std::optional<expr::Expr> add_tag(const std::string& name, const expr::Catalog& catalog);

  Schema schema_;
  std::vector<Derived> derived_;
  std::vector<std::string> ids_;
};

}  // namespace skimdex::tag_index
