// For a column with few distinct keys: the count of each, and the rows of those that are rare or come in runs.
#pragma once

#include <map>
#include <mutex>
#include <roaring/roaring.hh>

#include "tag_index/kernels.h"

namespace skimdex {

/// Give it every block with count_block(); then, if choose_lists() says so, again with list_block().
class ValueTableWriter {
 public:
  /// With no rows it writes no table.
  explicit ValueTableWriter(std::uint32_t rows);

  void count_block(std::span<const Key> keys, const BlockInfo& info);
  bool choose_lists();
  void list_block(std::span<const Key> keys);
  Section finish(ObjectWriter& out);

 private:
  struct Tally {
    std::uint64_t count = 0;
    /// Stretches of neighbouring rows, which is what a list costs.
    std::uint64_t runs = 0;
    std::optional<roaring::Roaring> rows;
  };

  std::uint32_t rows_;
  std::size_t most_keys_;
  std::uint32_t listed_rows_ = 0;
  std::map<Key, Tally> tallies_;
  /// Whether any listed key has these low bits: most rows need no look-up.
  std::vector<std::uint8_t> maybe_listed_;
};

/// Thread-safe.
class ValueTable {
 public:
  ValueTable(const ObjectReader& object, const Section& section);

  /// Whether the column has a table at all.
  [[nodiscard]] bool exists() const { return !values_.empty(); }
  [[nodiscard]] std::span<const ValueInfo> between(Key least, Key greatest) const;
  /// `value` has a list.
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

}  // namespace skimdex
