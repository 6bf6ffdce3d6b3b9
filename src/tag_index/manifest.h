#pragma once

#include "tag_index/records.h"

namespace skimdex {

inline constexpr std::uint64_t kFilesPerPage = 256;

/// The files that share a Schema and their labels, and that schema by way of the manifest's one table of columns.
struct SchemaRow {
  std::string digest;
  /// One for each column of the manifest.
  Buffer<Holding> holdings;
  std::vector<std::string> derived;
  Labels labels;

  SKIMDEX_FIELDS(digest, holdings, derived, labels)
};

/// Neighbouring rows of a segment that follow each other in dataset order too. They hold the file `first_file` from
/// `first_entry` on, and then the files after it.
struct Extent {
  std::uint32_t segment = 0;
  std::uint32_t schema = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint64_t first_file = 0;
  std::uint64_t first_entry = 0;

  SKIMDEX_FIELDS(segment, schema, first_row, rows, first_file, first_entry)
};

/// One version of a dataset. It grows with the segments; the files, which are far more, stand in pages of their own.
struct Manifest {
  Settings settings;
  std::vector<ColumnInfo> columns;
  std::vector<SchemaRow> schemas;
  std::vector<SegmentInfo> segments;
  /// All events, in dataset order.
  std::vector<Extent> extents;
  /// The names of the pages of FileRecord.
  std::vector<std::string> file_pages;
  /// Numbers given out, and files still in the dataset.
  std::uint64_t file_numbers = 0;
  std::uint64_t files = 0;
  std::vector<Failure> failures;
  /// Seconds since 1970, and the command that made it.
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

}  // namespace skimdex
