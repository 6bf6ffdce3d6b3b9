#pragma once

#include "column_cache/file_columns.h"

namespace skimdex::column_cache {

/// Reads a file's columns from the cache, and from the file only those that it lacks. It is for the workers that index.
class CachedColumns final : public ColumnSource {
 public:
  /// `file` must outlive this object.
  CachedColumns(cache::Cache& cache, std::string file_key, ColumnSource& file)
      : cached_(cache, std::move(file_key), {0, file.entries()}), file_(file) {}

  [[nodiscard]] std::uint64_t entries() const override { return file_.entries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return file_.columns(); }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override { return file_.bytes_per_entry(column); }
  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override;

 private:
  /// Returns null unless the stripe has the tag, undamaged.
  std::shared_ptr<const tag_index::Segment> open(const Tag& tag, std::uint64_t first_entry);
  std::optional<ColumnData> read_cached(const ColumnRequest& request, const EntryRanges& entries);

  FileColumns cached_;
  ColumnSource& file_;
};

}  // namespace skimdex::column_cache
