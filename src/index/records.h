// What a dataset knows about its files, schemas and segments; docs/format.md specifies the stored forms.
#pragma once

#include "base/source.h"
#include "expr/catalog.h"
#include "expr/expr.h"

namespace skimdex {

/// In a list of tags, stands for every scalar and every array's length.
inline constexpr std::string_view kDefaultTags = "@default";
/// Matches nothing, for a dataset of ids alone.
inline constexpr std::string_view kNoTags = "@none";

/// What `index` was asked for. It holds for the files that later commands add.
struct Settings {
  std::string tree;
  /// Globs, of which the last that matches decides. One that starts with `!` leaves columns out.
  std::vector<std::string> tags;
  std::vector<Definition> definitions;
  /// Columns or definitions: none, (event), (run, event) or (run, lumi, event).
  std::vector<std::string> ids;

  SKIMDEX_FIELDS(tree, tags, definitions, ids)
  bool operator==(const Settings&) const = default;
};

/// How much of a column the index holds.
enum class Holding : std::uint8_t { kAbsent, kNothing, kLength, kValues };

/// The columns of a file's tree, and which of them are tags.
struct Schema {
  std::vector<ColumnInfo> columns;
  std::vector<Holding> holdings;
  /// The keys of the definitions whose values are stored.
  std::vector<std::string> derived;

  SKIMDEX_FIELDS(columns, holdings, derived)
};

/// The stored names of an array's lengths, and of the flags that say where a definition has a value.
std::string length_tag(const ColumnInfo& array);
inline std::string presence_tag(const std::string& derived) { return derived + "?"; }
inline bool is_derived_tag(std::string_view tag) { return tag.starts_with('='); }

struct IdColumn {
  std::string tag;
  Wide least = 0;
  Wide greatest = 0;

  SKIMDEX_FIELDS(tag, least, greatest)
};

struct SegmentInfo {
  std::string name;
  /// The digest of its Schema.
  std::string schema;
  std::uint32_t rows = 0;
  std::uint64_t size_bytes = 0;
  /// What its id table is built on; none if its files lack an id column.
  std::vector<IdColumn> ids;

  SKIMDEX_FIELDS(name, schema, rows, size_bytes, ids)
};

/// The rows of a segment that hold the next entries of a file.
struct Span {
  std::string segment;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;

  SKIMDEX_FIELDS(segment, first_row, rows)
  bool operator==(const Span&) const = default;
};

/// A file's number is its index in the table. A record with no address keeps the number of a file that has left.
struct FileRecord {
  SourceRef source;
  std::string identity;
  /// The checksum of the Settings that it was read with.
  std::uint64_t settings = 0;
  /// Absent if the file has no tree of events.
  std::optional<TreeInfo> tree;
  std::string schema;
  std::vector<Span> spans;
  std::vector<TreeInfo> side_trees;
  /// Its other trees and objects, which skims leave out.
  std::vector<std::string> others;

  SKIMDEX_FIELDS(source, identity, settings, tree, schema, spans, side_trees, others)

  [[nodiscard]] std::uint64_t entries() const { return tree ? tree->entries : 0; }
};

/// An input that could not be indexed.
struct Failure {
  std::string address;
  std::string cause;

  SKIMDEX_FIELDS(address, cause)
};

}  // namespace skimdex
