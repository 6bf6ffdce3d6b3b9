// The index numbers events by the rows of its segments, and the cache of columns by the entries of their files.
#pragma once

#include "column_cache/stripes.h"
#include "query/matches.h"

namespace skimdex::query {

/// Some events of one stripe of a file, all in one extent.
struct StripeEvents {
  using MaskVisitor = std::function<void(std::uint32_t block, tag_index::Mask rows)>;

  /// Returns the words of `mask` for one of the stripe's own blocks.
  [[nodiscard]] tag_index::Mask mask_of_block(std::uint32_t block);
  [[nodiscard]] std::uint32_t blocks() const { return tag_index::blocks_for(entries.end - entries.begin); }
  /// Adds the events to `use`, which must have no later ones.
  void add_to(column_cache::StripeUse& use) const;
  /// Visits the events in order. No matches reach across two blocks of the stripe.
  void for_each(const MatchVisitor& visitor) const;
  /// Gives the events as masks of blocks of the extent's segment. Each has words for kBlockRows, and some bit set.
  void for_each_mask(const MaskVisitor& visitor) const;

  const tag_index::Extent* extent = nullptr;
  std::uint64_t file_number = 0;
  const tag_index::FileRecord* file = nullptr;
  /// All entries of the stripe.
  EntryRange entries;
  /// The row that the first of them has, or would have, in the extent's segment.
  std::int64_t first_row = 0;
  /// A bit for each of `entries`.
  Buffer<std::uint64_t> mask;
  /// The stripe's cached columns, once a StripeReader has provided them.
  std::shared_ptr<const tag_index::Segment> columns;
};

/// Sorts events into stripes, and hands those over in waves, which bound what is held at once.
class StripeWaves {
 public:
  using Visitor = std::function<void(std::span<StripeEvents> wave)>;
  static constexpr std::size_t kMaxStripes = 1024;

  /// Rows are shown as they come, and the caller may want only the first. So their first wave is small.
  static std::size_t first_for_rows(std::size_t workers) { return std::min(8 * workers, kMaxStripes); }

  /// The first wave has `first_stripes`, and each has twice as many as the last.
  StripeWaves(const tag_index::Snapshot& snapshot, Visitor visitor, std::size_t first_stripes = kMaxStripes)
      : snapshot_(snapshot), visitor_(std::move(visitor)), wave_stripes_(first_stripes) {}

  /// Events must come in dataset order.
  void add(const tag_index::Extent& extent, std::uint32_t block, std::span<const std::uint64_t> rows);
  void add(const Matches& matches);
  /// Hands over the stripes that are still held.
  void flush();

 private:
  /// Returns the stripe that holds a row of the extent's segment.
  StripeEvents& stripe_of(const tag_index::Extent& extent, std::uint32_t row);

  const tag_index::Snapshot& snapshot_;
  Visitor visitor_;
  std::size_t wave_stripes_;
  const tag_index::Extent* extent_ = nullptr;
  std::optional<tag_index::FileCursor> files_;
  std::vector<StripeEvents> wave_;
};

}  // namespace skimdex::query
