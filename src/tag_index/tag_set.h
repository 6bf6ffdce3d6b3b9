#pragma once

#include "tag_index/stored_tags.h"

namespace skimdex {

/// One column of a segment in the making.
struct TagData {
  std::string name;
  /// For an array, the tag that holds its lengths.
  std::string lengths;
  ColumnData data;
};

/// The tags that some settings ask of one schema, and how to read them.
class TagSet {
 public:
  TagSet(const Settings& settings, std::vector<ColumnInfo> columns);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  /// The tags that are the ids; none unless this schema has all of them as integers.
  [[nodiscard]] const std::vector<std::string>& ids() const { return ids_; }

  /// An estimate of the memory that read() takes.
  [[nodiscard]] double bytes_per_entry(const ColumnSource& source) const;
  /// The same tags in the same order for every source of this schema. `stored` may be null.
  [[nodiscard]] std::vector<TagData> read(ColumnSource& source, EntryRange entries, StoredTags* stored) const;

 private:
  struct Derived {
    std::string name;
    Expr expr;
  };

  [[nodiscard]] std::vector<TagData> read_columns(ColumnSource& source, EntryRange entries, StoredTags* stored) const;
  /// Makes a column or definition a tag, and returns that; nothing if this schema cannot give it one value an event.
  std::optional<Expr> hold(const std::string& name, const Catalog& catalog);

  Schema schema_;
  std::vector<Derived> derived_;
  std::vector<std::string> ids_;
};

}  // namespace skimdex
