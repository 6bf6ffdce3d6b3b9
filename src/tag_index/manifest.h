#pragma once

#include "tag_index/records.h"

namespace skimdex::tag_index {

inline constexpr std::uint64_t kFilesPerPage = 256;

/// Describes the files that share a Schema and labels. It refers to the manifest's single table of columns.
struct SchemaRow {
  std::string digest;
  /// The tag level of each of the manifest's columns.
  Buffer<TagLevel> tag_levels;
  std::vector<std::string> derived;
  Labels labels;

  SKIMDEX_FIELDS(digest, tag_levels, derived, labels)
};

/// A range of a segment's rows that is also consecutive in dataset order. It holds the entries of the file `first_file`
/// from `first_entry` on, and then those of the following files.
struct Extent {
  std::uint32_t segment = 0;
  std::uint32_t schema = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint64_t first_file = 0;
  std::uint64_t first_entry = 0;

  SKIMDEX_FIELDS(segment, schema, first_row, rows, first_file, first_entry)
};

/// One version of a dataset. Its size grows with the segments; the far more numerous files are in separate pages.
struct Manifest {
  Settings settings;
  std::vector<ColumnInfo> columns;
  std::vector<SchemaRow> schemas;
  std::vector<SegmentInfo> segments;
  /// All events, in dataset order.
  std::vector<Extent> extents;
  /// The names of the pages of FileRecord.
  std::vector<std::string> file_pages;
  /// How many file numbers have been assigned, and how many files are still in the dataset.
  std::uint64_t file_numbers = 0;
  std::uint64_t files = 0;
  std::vector<Failure> failures;
  /// When this version was made, in Unix seconds, and by which command.
  std::uint64_t made = 0;
  std::string command;
  /// The names of the objects that hold the sources' checksums, so that pruning need read no page.
  std::vector<std::string> checksum_objects;

  SKIMDEX_FIELDS(settings, columns, schemas, segments, extents, file_pages, file_numbers, files, failures, made,
                 command)
  SKIMDEX_ADDED_FIELDS(2, checksum_objects)

  [[nodiscard]] std::uint64_t events() const {
    std::uint64_t count = 0;
    for (const Extent& extent : extents) count += extent.rows;
    return count;
  }
};

inline std::string manifest_path(std::uint64_t version) { return fmt::format("versions/{}", version); }
inline std::string file_page_path(const std::string& name) { return "files/" + name; }
inline std::string checksums_path(const std::string& name) { return "checksums/" + name; }

}  // namespace skimdex::tag_index
