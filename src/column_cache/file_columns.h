#pragma once

#include "cache/cache.h"
#include "column_cache/stripes.h"

namespace skimdex::column_cache {

/// What the cache has of one file's columns. It asks once for each tag. Not thread-safe.
class FileColumns {
 public:
  /// `key` is a file_key(). Only the stripes that overlap `entries` are looked for.
  FileColumns(cache::Cache& cache, std::string key, EntryRange entries)
      : cache_(&cache), key_(std::move(key)), entries_(entries) {}

  /// Returns a tag's column in the stripe that starts at `first_entry`, or null. It has not been verified.
  const cache::Cache::Column* find(const Tag& tag, std::uint64_t first_entry);
  /// Returns those of `tags` that the stripe lacks.
  std::vector<Tag> missing(std::span<const Tag> tags, std::uint64_t first_entry);
  /// Returns the columns of all `tags`, which the stripe must have.
  std::vector<SharedBytes> columns(std::span<const Tag> tags, std::uint64_t first_entry);
  /// Forgets the columns that open_stripe() has found damaged, and has the cache drop them.
  void reject(const OpenStripe& opened, std::span<const Tag> tags, std::uint64_t first_entry);

  /// Returns whether to read all of the `missing` tags, and keep them.
  bool pays_to_fill(std::span<const Tag> missing, const StripeUse& use, ReadCost cost);
  /// Counts a use of the tags, cached or not.
  void note_use(std::span<const Tag> tags, const StripeUse& use);
  /// Offers the cache what write_stripes() has written for these `tags` and `entries`. find() then finds it.
  void add(std::span<const Tag> tags, const EntryRanges& entries, std::span<const Slice> slices);

 private:
  struct Known {
    std::string key;
    /// By their first entry.
    std::map<std::uint64_t, cache::Cache::Column> stripes;
    std::optional<cache::HeatMap> heat;
  };

  Known& known(const Tag& tag);

  cache::Cache* cache_;
  std::string key_;
  EntryRange entries_;
  std::map<std::string, Known> by_tag_;
};

}  // namespace skimdex::column_cache
