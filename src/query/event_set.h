#pragma once

#include "query/matches.h"
#include "tag_index/scanner.h"

namespace skimdex::query {

/// A range of events, by their positions in dataset order, counted from 0.
using EventRange = EntryRange;
inline constexpr EventRange kAllEvents = tag_index::kEverything;

/// Returns the rows of `extent` that lie in `events`, which must overlap it.
inline tag_index::RowRange rows_within(const tag_index::Extent& extent, EventRange events) {
  const auto row_of = [&](std::uint64_t position) {
    return static_cast<std::uint32_t>(extent.first_row + std::clamp(position, extent.position, extent.events().end) -
                                      extent.position);
  };
  return {&extent, row_of(events.begin), row_of(events.end)};
}

/// A set of a snapshot's events. It has a bit for each row of the blocks that hold a member, and finds those by their
/// slots; see Extent::first_slot. Threads may add to different slots at once, while none reads.
class EventSet {
 public:
  /// Makes an empty set.
  explicit EventSet(const tag_index::Snapshot& snapshot) : snapshot_(&snapshot) {}

  [[nodiscard]] const tag_index::Snapshot& snapshot() const { return *snapshot_; }
  static std::size_t slot_of(const tag_index::Extent& extent, std::uint32_t block) {
    return extent.first_slot + block - extent.first_row / tag_index::kBlockRows;
  }
  [[nodiscard]] const tag_index::Extent& extent_of(std::size_t slot) const { return snapshot_->extent_of_slot(slot); }
  static std::uint32_t block_of(const tag_index::Extent& extent, std::size_t slot) {
    return slot - extent.first_slot + extent.first_row / tag_index::kBlockRows;
  }
  /// Returns the event's position in dataset order, whether or not it is a member.
  [[nodiscard]] std::uint64_t place_of(std::size_t slot, std::uint32_t row) const;
  /// Returns the positions of a slot's events.
  [[nodiscard]] EventRange events_of(std::size_t slot) const;

  /// Returns the slots in which a bit was ever set, ascending, and the extents that have those.
  [[nodiscard]] std::vector<std::size_t> used_slots() const;
  [[nodiscard]] std::vector<const tag_index::Extent*> used_extents() const;
  /// Returns a bit for each row of the slot's block, or an empty span if no bit was ever set.
  [[nodiscard]] std::span<const std::uint64_t> mask(std::size_t slot) const;
  [[nodiscard]] std::uint64_t size(EventRange events = kAllEvents) const;
  /// Returns the position of the member that follows the first `count` members from `begin` on, if there is one.
  [[nodiscard]] std::optional<std::uint64_t> position_after(std::uint64_t begin, std::uint64_t count) const;

  void add(std::size_t slot, std::uint32_t row) { writable(slot)[row / 64] |= std::uint64_t{1} << (row % 64); }
  /// `rows` may be longer than the block.
  void add(std::size_t slot, tag_index::Mask rows);
  void add(const Matches& matches);
  void add(EventRange events);

  /// Visits the members in dataset order.
  void for_each(const MatchVisitor& visitor, EventRange events = kAllEvents) const;
  /// Returns a visitor that passes on to `next` only events that are no members. It refers to this set.
  [[nodiscard]] MatchVisitor without_members(MatchVisitor next) const;

 private:
  tag_index::Mask writable(std::size_t slot);
  /// Calls `visitor(extent, block, members)` with the members that lie in `events`, until it returns false.
  template <typename Visitor>
  void for_each_mask(EventRange events, Visitor visitor) const;

  const tag_index::Snapshot* snapshot_;
  std::shared_ptr<std::mutex> mutex_ = std::make_shared<std::mutex>();
  std::map<std::size_t, Buffer<std::uint64_t>> masks_;
};

}  // namespace skimdex::query
