// A file's entries are divided into stripes. The cache keeps a column for a whole stripe or not at all, as a segment of
// the index that has only this one tag.
#pragma once

#include "base/shared_bytes.h"
#include "tag_index/records.h"
#include "tag_index/segment.h"
#include "tag_index/source_batch.h"

namespace skimdex::column_cache {

inline constexpr std::uint32_t kStripeRows = 4 * tag_index::kBlockRows;

/// Returns the entries of the stripe that holds `entry`, in a file of `entries`.
inline EntryRange stripe_around(std::uint64_t entry, std::uint64_t entries) {
  const std::uint64_t first = entry - entry % kStripeRows;
  return {first, std::min(first + kStripeRows, entries)};
}

/// What an expression reads, and the name of its tag in a stripe.
struct Tag {
  static Tag of(const ColumnInfo& column, bool lengths_only) {
    return {{column.name, lengths_only}, lengths_only ? tag_index::length_tag(column) : column.name};
  }

  tag_index::Input input;
  std::string name;
};

/// Returns the tags of `inputs`, each once. Returns nothing unless the cache can keep them all: it keeps no columns of
/// joined trees, which change without their file. `find` gives null for a column that the file does not list.
std::optional<std::vector<Tag>> tags_for(std::span<const tag_index::Input> inputs,
                                         const std::function<const ColumnInfo*(const std::string&)>& find);

std::vector<tag_index::Input> inputs_of(std::span<const Tag> tags);

/// What the time of reading some entries goes with. For a plug-in's tags, and for cached events, it is their number.
enum class ReadCost : std::uint8_t { kBaskets, kEntries };

/// How much of a stripe a read needs.
struct StripeUse {
  /// A column's baskets mostly hold more entries than this, so reading one entry costs as much as reading these.
  static constexpr std::uint32_t kGranuleRows = 2048;

  /// Adds `count` entries of the granule that holds `entry`. Granules must not descend.
  void add(std::uint64_t entry, std::uint64_t count);
  /// Returns whether to read the whole stripe and keep it, given the mean number of earlier uses of its entries.
  [[nodiscard]] bool pays_to_fill(const std::function<double()>& earlier_uses, ReadCost cost) const;

  EntryRange stripe;
  std::uint64_t entries = 0;
  /// The granules that have some of the entries.
  EntryRanges touched;
};

/// The verified columns of one stripe.
struct OpenStripe {
  /// It is null if any column is damaged.
  std::shared_ptr<const tag_index::Segment> segment;
  /// Indices into the columns.
  std::vector<std::size_t> damaged;
};

/// Opens the `columns` of `tags` as one segment. Thread-safe.
OpenStripe open_stripe(std::span<const SharedBytes> columns, std::span<const Tag> tags);

}  // namespace skimdex::column_cache
