#pragma once

#include "base/scratch_file.h"
#include "cache/cache.h"
#include "column_cache/stripes.h"

namespace skimdex::column_cache {

/// Where new columns go, and how many.
struct DraftPlace {
  std::string folder;
  /// A new file is started at this size.
  std::uint64_t file_bytes = 0;
  /// Writing stops after the stripe that reaches this size in all.
  std::uint64_t max_bytes = 0;

  SKIMDEX_FIELDS(folder, file_bytes, max_bytes)

  /// Returns nothing if the cache is off, or has no room for this command's columns.
  static std::optional<DraftPlace> in(cache::Cache& cache);
};

struct WrittenStripes {
  /// One for each input of each stripe, stripe by stripe. The last stripes may be left out.
  std::vector<Slice> slices;
  /// Says why the folder could not be written, and is else empty. There are no slices then.
  std::string write_failure;

  SKIMDEX_FIELDS(slices, write_failure)
};

/// Reads `inputs` in each of the `stripes`, and writes them as columns for the cache. It writes none if a column is so
/// heavy that a stripe of it would take too much memory. Throws if the source cannot be read.
WrittenStripes write_stripes(ColumnSource& source, std::span<const tag_index::Input> inputs, const EntryRanges& stripes,
                             const DraftPlace& place);

/// Writes one segment, which has the ids of `entries` as `settings` choose them, and their table.
Slice write_ids(ColumnSource& source, const tag_index::Settings& settings, EntryRange entries,
                const std::string& folder);

}  // namespace skimdex::column_cache
