#include "query/event_set.h"

namespace skimdex::query {

EventSet::EventSet(const tag_index::Snapshot& snapshot, EventRange events) : snapshot_(&snapshot) {
  auto layout = std::make_shared<Layout>();
  layout->slot_of_block_zero.resize(snapshot.manifest().extents.size());
  for_each_row_range(snapshot, events, [&](const tag_index::RowRange& range, std::uint64_t place) {
    layout->slot_of_block_zero[range.extent - snapshot.manifest().extents.data()] =
        layout->slots.size() - range.first_block();
    for (std::uint32_t row = range.begin; row < range.end;) {
      const std::uint32_t rows = std::min(range.end - row, tag_index::kBlockRows - row % tag_index::kBlockRows);
      layout->slots.push_back(
          {range.extent, row / tag_index::kBlockRows, row % tag_index::kBlockRows, {place, place + rows}});
      row += rows;
      place += rows;
    }
  });
  masks_.resize(layout->slots.size());
  layout_ = std::move(layout);
}

tag_index::Mask EventSet::writable(std::size_t slot) {
  if (masks_[slot].empty()) {
    const Slot& where = layout_->slots[slot];
    const std::uint32_t rows =
        snapshot_->manifest().segments[where.extent->segment].rows - where.block * tag_index::kBlockRows;
    masks_[slot] = Buffer<std::uint64_t>(tag_index::words_for(std::min(rows, tag_index::kBlockRows)), 0);
  }
  return masks_[slot];
}

void EventSet::add(std::size_t slot, tag_index::Mask rows) {
  if (rows.empty()) return;
  const tag_index::Mask own = writable(slot);
  std::ranges::transform(own, rows, own.begin(), std::bit_or());
}

void EventSet::add(const Matches& matches) {
  const std::size_t slot = slot_of(*matches.extent, matches.block);
  for (const std::uint32_t row : matches.rows) add(slot, row);
}

void EventSet::add(EventRange events) {
  const std::vector<Slot>& slots = layout_->slots;
  auto slot = std::ranges::upper_bound(slots, events.begin, {}, [](const Slot& each) { return each.events.end; });
  for (; slot != slots.end() && slot->events.begin < events.end; ++slot) {
    const auto row_of = [&](std::uint64_t place) {
      return slot->first_row + std::clamp(place, slot->events.begin, slot->events.end) - slot->events.begin;
    };
    tag_index::set_bits(writable(slot - slots.begin()), row_of(events.begin), row_of(events.end));
  }
}

EventRange EventSet::events_of(std::size_t first, std::size_t end) const {
  return {layout_->slots[first].events.begin, layout_->slots[end - 1].events.end};
}

template <typename Visitor>
void EventSet::for_each_mask(EventRange events, Visitor visitor) const {
  const std::vector<Slot>& slots = layout_->slots;
  Buffer<std::uint64_t> members;
  auto slot = std::ranges::upper_bound(slots, events.begin, {}, [](const Slot& each) { return each.events.end; });
  for (; slot != slots.end() && slot->events.begin < events.end; ++slot) {
    const Buffer<std::uint64_t>& all = masks_[slot - slots.begin()];
    if (all.empty()) continue;
    const auto row_of = [&](std::uint64_t place) {
      return slot->first_row + std::clamp(place, slot->events.begin, slot->events.end) - slot->events.begin;
    };
    members.resize(all.size());
    std::ranges::fill(members, 0);
    tag_index::set_bits(members, row_of(events.begin), row_of(events.end));
    if (tag_index::keep_bits(all.data(), true, members) && !visitor(*slot, tag_index::Mask(members))) return;
  }
}

std::uint64_t EventSet::size(EventRange events) const {
  std::uint64_t count = 0;
  for_each_mask(events, [&](const Slot&, tag_index::Mask members) {
    count += tag_index::count_bits(members);
    return true;
  });
  return count;
}

std::optional<std::uint64_t> EventSet::position_after(std::uint64_t begin, std::uint64_t count) const {
  std::optional<std::uint64_t> place;
  for_each_mask({begin, UINT64_MAX}, [&](const Slot& slot, tag_index::Mask members) {
    const std::size_t here = tag_index::count_bits(members);
    if (count >= here) {
      count -= here;
      return true;
    }
    expr::Positions rows(here + 8);
    tag_index::positions_of(members, rows.data());
    place = slot.events.begin + rows[count] - slot.first_row;
    return false;
  });
  return place;
}

void EventSet::for_each(const MatchVisitor& visitor, EventRange events) const {
  FileSplitter splitter(*snapshot_);
  expr::Positions rows;
  for_each_mask(events, [&](const Slot& slot, tag_index::Mask members) {
    rows.resize(tag_index::count_bits(members) + 8);
    rows.resize(tag_index::positions_of(members, rows.data()));
    splitter.split(*slot.extent, slot.block, rows, visitor);
    return true;
  });
}

}  // namespace skimdex::query
