#pragma once

#include "column_cache/file_columns.h"

namespace skimdex::column_cache {

/// Reads a file's columns from the cache, and opens the file only for those that it lacks. It is for workers: those
/// that index, and those of a Dask cluster, which have a cache of their own.
class CachedColumns final : public ColumnSource {
 public:
  using OpenFile = std::function<ColumnSource&()>;

  /// `columns` may be only some of the file's, and must outlive this object. `open_file` always gives the same source.
  CachedColumns(cache::Cache& cache, std::string file_key, const std::vector<ColumnInfo>& columns,
                std::uint64_t entries, OpenFile open_file)
      : cache_(cache),
        cached_(cache, std::move(file_key), {0, entries}),
        columns_(columns),
        entries_(entries),
        open_file_(std::move(open_file)) {}

  /// Counts a use of `inputs` in `entries`, and adds to the cache those stripes for which that pays.
  void fill(std::span<const tag_index::Input> inputs, const EntryRanges& entries);

  [[nodiscard]] std::uint64_t entries() const override { return entries_; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return columns_; }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override;
  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override;

 private:
  /// Returns null unless the stripe has the tag, undamaged.
  std::shared_ptr<const tag_index::Segment> open(const Tag& tag, std::uint64_t first_entry);
  std::optional<ColumnData> read_cached(const ColumnRequest& request, const EntryRanges& entries);

  cache::Cache& cache_;
  FileColumns cached_;
  const std::vector<ColumnInfo>& columns_;
  std::uint64_t entries_;
  OpenFile open_file_;
  /// The memory that an entry takes, for the columns that fill() has found cached.
  std::map<std::string, double> entry_bytes_;
};

}  // namespace skimdex::column_cache
