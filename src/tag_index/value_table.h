// A value table counts each key of a column with few distinct keys, and lists the rows of rare or clustered keys.
#pragma once

#include <map>
#include <mutex>
#include <roaring/roaring.hh>

#include "tag_index/kernels.h"

namespace skimdex::tag_index {

/// Pass every block to count_block(). Then, if choose_lists() returns true, pass every block again to list_block().
class ValueTableWriter {
 public:
  /// If `rows` is 0, no table is written.
  explicit ValueTableWriter(std::uint32_t rows);

  void count_block(std::span<const Key> keys, const BlockInfo& info);
  bool choose_lists();
  void list_block(std::span<const Key> keys);
  Section finish(ObjectWriter& out);

 private:
  struct Tally {
    std::uint64_t count = 0;
    /// The number of runs of consecutive rows, which determines the size of a list.
    std::uint64_t runs = 0;
    std::optional<roaring::Roaring> rows;
  };

  std::uint32_t rows_;
  std::size_t max_keys_;
  std::uint32_t listed_rows_ = 0;
  std::map<Key, Tally> tallies_;
  /// A filter that says whether any listed key has given low bits, so that most rows need no look-up.
  std::vector<std::uint8_t> maybe_listed_;
};

/// Reads a column's value table. Thread-safe.
class ValueTable {
 public:
  ValueTable(const ObjectReader& object, const Section& section);

  /// Returns whether the column has a table at all.
  [[nodiscard]] bool exists() const { return !values_.empty(); }
  [[nodiscard]] std::span<const ValueInfo> between(Key least, Key greatest) const;
  /// Returns the rows that have `value`, for which a list must be stored.
  [[nodiscard]] const roaring::Roaring& rows_of(const ValueInfo& value) const;

 private:
  const ObjectReader& object_;
  std::span<const ValueInfo> values_;
  mutable std::mutex mutex_;
  mutable std::map<Key, roaring::Roaring> lists_;
};

/// Sets the bits from `begin` up to `end`.
void set_bits(Mask mask, std::size_t begin, std::size_t end);

/// Sets the bits of those `rows` that lie in a block of `count` rows. Returns whether there were any.
bool set_listed(const roaring::Roaring& rows, std::uint32_t block, std::uint32_t count, Mask mask);

}  // namespace skimdex::tag_index
