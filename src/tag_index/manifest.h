// What makes up one version of a dataset. docs/format.md specifies the stored forms.
#pragma once

#include "tag_index/page_tree.h"

namespace skimdex::tag_index {

/// In a Summary, this stands for the files that have no tree of events.
inline constexpr std::uint32_t kNoSchemaId = 0;

/// Describes the files that share a Schema and labels. It refers to the manifest's single table of columns.
struct SchemaRow {
  std::string digest;
  /// The tag level of each of the manifest's columns.
  Buffer<TagLevel> tag_levels;
  std::vector<std::string> derived;
  Labels labels;
  /// The number by which pages name the row. Unlike its place in the manifest, it is the same in all versions.
  std::uint32_t id = kNoSchemaId;
};

/// A range of a segment's rows that is also consecutive in dataset order. It holds the entries of the file `first_file`
/// from `first_entry` on, and then those of the following files.
struct Extent {
  SegmentInfo segment;
  /// The place of its row in Manifest::schemas.
  std::uint32_t schema = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint64_t first_file = 0;
  std::uint64_t first_entry = 0;
  /// The position of its first event in dataset order.
  std::uint64_t position = 0;
  /// Each block of each extent has a *slot*, and slots are numbered in dataset order. This is that of its first block.
  std::uint64_t first_slot = 0;

  [[nodiscard]] EntryRange events() const { return {position, position + rows}; }
  /// Returns the position of a row of the segment.
  [[nodiscard]] std::uint64_t position_of(std::uint64_t row) const { return position + row - first_row; }
};

/// The part of a version that is read when it is opened. Its size does not depend on the number of files or segments.
struct Manifest {
  Settings settings;
  std::vector<ColumnInfo> columns;
  /// They are in the order of their first files.
  std::vector<SchemaRow> schemas;
  /// How many file numbers have been assigned, and how many files are still in the dataset.
  std::uint64_t file_numbers = 0;
  std::uint64_t files = 0;
  std::vector<Failure> failures;

  /// Returns the Schema of each row, keyed by digest.
  [[nodiscard]] std::map<std::string, Schema> whole_schemas() const;
  /// Sets `columns` and `schemas`. Of each of `rows`, only the digest, the labels and the id are used.
  void set_schemas(std::span<const SchemaRow> rows, const std::map<std::string, Schema>& schemas_by_digest);
};

/// What the object of a version holds. All else is in pages.
struct VersionRoot {
  /// The page with the settings, columns and schemas, and the one with the failures, if there are any.
  PageRef catalog;
  PageRef failures;
  /// The roots of three trees: of the files by number, of the extents in dataset order, and of the files' numbers by
  /// the hashes of their addresses and identities.
  TreeEntry files;
  TreeEntry extents;
  TreeEntry lookup;
  std::uint64_t file_numbers = 0;
  /// When this version was made, in Unix seconds, and by which command.
  std::uint64_t made = 0;
  std::string command;

  SKIMDEX_FIELDS(catalog, failures, files, extents, lookup, file_numbers, made, command)
};

/// Returns the page that holds the manifest's settings, columns and schemas.
std::string catalog_page(const Manifest& manifest);
/// Reads the pages of a manifest that lie outside the trees.
Manifest read_manifest(const VersionRoot& root, const PageReader& pages);

// These give the items of the three trees, and read them back.
TreeEntry file_item(std::uint64_t number, FileRecord file, std::uint32_t schema_id);
/// The locations of checksums and joins lack their dataset.
FileRecord file_in(const TreeEntry& item);
TreeEntry extent_item(const Extent& extent, std::uint32_t schema_id);
/// The extent's `schema` is its SchemaRow::id.
Extent extent_in(const TreeEntry& item, const TreePlace& place);
std::uint64_t hash_of_address(const std::string& address);
std::uint64_t hash_of_identity(const std::string& identity);

inline std::string manifest_path(std::uint64_t version) { return fmt::format("versions/{}", version); }
inline std::string checksums_path(const std::string& name) { return "checksums/" + name; }

}  // namespace skimdex::tag_index
