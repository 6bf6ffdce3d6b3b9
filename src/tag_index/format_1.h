// In format 1, a version's object lists all its segments and extents, and its files are in objects of their own.
#pragma once

#include "tag_index/manifest.h"

namespace skimdex::tag_index {

struct FlatManifest {
  struct Schema {
    std::string digest;
    Buffer<TagLevel> tag_levels;
    std::vector<std::string> derived;
    Labels labels;

    SKIMDEX_FIELDS(digest, tag_levels, derived, labels)
  };
  struct Extent {
    std::uint32_t segment = 0;
    std::uint32_t schema = 0;
    std::uint32_t first_row = 0;
    std::uint32_t rows = 0;
    std::uint64_t first_file = 0;
    std::uint64_t first_entry = 0;

    SKIMDEX_FIELDS(segment, schema, first_row, rows, first_file, first_entry)
  };

  static FlatManifest of(const ObjectReader& version) { return decode<FlatManifest>(version.root(), 1); }

  /// Returns the paths of the objects that it names.
  [[nodiscard]] std::vector<std::string> objects() const;

  Settings settings;
  std::vector<ColumnInfo> columns;
  std::vector<Schema> schemas;
  std::vector<SegmentInfo> segments;
  std::vector<Extent> extents;
  std::vector<std::string> file_pages;
  std::uint64_t file_numbers = 0;
  std::uint64_t files = 0;
  std::vector<Failure> failures;
  std::uint64_t made = 0;
  std::string command;

  SKIMDEX_FIELDS(settings, columns, schemas, segments, extents, file_pages, file_numbers, files, failures, made,
                 command)
};

/// Returns the time, the command, and the summary of the files, of a version of any format. It reads no other object.
VersionRoot root_without_pages(const ObjectReader& version);

/// Reads a whole version of format 1 from `store`, and writes it as today's pages to `converted`.
VersionRoot convert_format_1(const ObjectReader& version, const storage::Store& store, storage::Store& converted);

}  // namespace skimdex::tag_index
