#pragma once

#include "query/matches.h"
#include "tag_index/scanner.h"

namespace skimdex::query {

/// A range of events, by their positions in dataset order, counted from 0.
using EventRange = EntryRange;
inline constexpr EventRange kAllEvents{0, UINT64_MAX};

/// Calls `visitor(range, position)` for each extent that overlaps `events`, with the position of the range's first row.
template <typename Visitor>
void for_each_row_range(const tag_index::Snapshot& snapshot, EventRange events, Visitor visitor) {
  std::uint64_t start = 0;
  for (const tag_index::Extent& extent : snapshot.manifest().extents) {
    const std::uint64_t begin = std::max(start, events.begin);
    const std::uint64_t end = std::min(start + extent.rows, events.end);
    const auto row_of = [&](std::uint64_t place) {
      return static_cast<std::uint32_t>(extent.first_row + place - start);
    };
    if (begin < end) visitor(tag_index::RowRange{&extent, row_of(begin), row_of(end)}, begin);
    start += extent.rows;
  }
}

/// A set of events within a range of a snapshot, stored as one bit for each. Each block of each extent has a *slot*,
/// and slots are numbered in dataset order. Threads may change different slots at once.
class EventSet {
 public:
  /// Makes an empty set.
  explicit EventSet(const tag_index::Snapshot& snapshot, EventRange events = kAllEvents);
  [[nodiscard]] EventSet empty_copy() const { return {*snapshot_, layout_}; }

  [[nodiscard]] const tag_index::Snapshot& snapshot() const { return *snapshot_; }
  [[nodiscard]] std::size_t slots() const { return masks_.size(); }
  [[nodiscard]] std::size_t slot_of(const tag_index::Extent& extent, std::uint32_t block) const {
    return layout_->slot_of_block_zero[&extent - snapshot_->manifest().extents.data()] + block;
  }
  [[nodiscard]] const tag_index::Extent& extent_of(std::size_t slot) const { return *layout_->slots[slot].extent; }
  [[nodiscard]] std::uint32_t block_of(std::size_t slot) const { return layout_->slots[slot].block; }

  /// Returns a bit for each row of the slot's block, or an empty span if no bit was ever set.
  [[nodiscard]] std::span<const std::uint64_t> mask(std::size_t slot) const { return masks_[slot]; }
  [[nodiscard]] bool has(std::size_t slot, std::uint32_t row) const {
    return !masks_[slot].empty() && (masks_[slot][row / 64] >> (row % 64) & 1) != 0;
  }
  /// Returns the event's position in dataset order, whether or not it is a member.
  [[nodiscard]] std::uint64_t place_of(std::size_t slot, std::uint32_t row) const {
    return layout_->slots[slot].events.begin + row - layout_->slots[slot].first_row;
  }
  [[nodiscard]] std::uint64_t size(EventRange events = kAllEvents) const;
  /// Returns the position of the member that follows the first `count` members from `begin` on, if there is one.
  [[nodiscard]] std::optional<std::uint64_t> position_after(std::uint64_t begin, std::uint64_t count) const;

  void add(std::size_t slot, std::uint32_t row) { writable(slot)[row / 64] |= std::uint64_t{1} << (row % 64); }
  /// `rows` may be longer than the block.
  void add(std::size_t slot, tag_index::Mask rows);
  void add(const Matches& matches);
  /// The events must lie in the set's range.
  void add(EventRange events);

  /// Visits the members in dataset order.
  void for_each(const MatchVisitor& visitor, EventRange events = kAllEvents) const;
  /// Returns the range of events that the slots [first, end) cover.
  [[nodiscard]] EventRange events_of(std::size_t first, std::size_t end) const;

 private:
  struct Slot {
    const tag_index::Extent* extent;
    std::uint32_t block;
    std::uint32_t first_row;
    /// The positions of the slot's events. The first is in `first_row`, which counts from the block's start.
    EventRange events;
  };

  struct Layout {
    std::vector<Slot> slots;
    /// For each extent, the slot that block 0 would have. The unsigned value may have wrapped around.
    std::vector<std::size_t> slot_of_block_zero;
  };

  EventSet(const tag_index::Snapshot& snapshot, std::shared_ptr<const Layout> layout)
      : snapshot_(&snapshot), layout_(std::move(layout)), masks_(layout_->slots.size()) {}

  tag_index::Mask writable(std::size_t slot);
  /// Calls `visitor(slot, members)` with the members that lie in `events`, until it returns false.
  template <typename Visitor>
  void for_each_mask(EventRange events, Visitor visitor) const;

  const tag_index::Snapshot* snapshot_;
  std::shared_ptr<const Layout> layout_;
  std::vector<Buffer<std::uint64_t>> masks_;
};

}  // namespace skimdex::query
