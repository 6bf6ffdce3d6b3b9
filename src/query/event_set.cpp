#include "query/event_set.h"

namespace skimdex::query {
namespace {

std::uint32_t block_at(const tag_index::Extent& extent, std::uint64_t position) {
  return (extent.first_row + position - extent.position) / tag_index::kBlockRows;
}

/// Sets the bits of those rows of a block that lie in `rows`.
void set_rows(tag_index::Mask mask, std::uint32_t block, const tag_index::RowRange& rows) {
  const std::uint32_t first = block * tag_index::kBlockRows;
  const auto in_block = [&](std::uint32_t row) {
    return std::clamp(row, first, first + tag_index::kBlockRows) - first;
  };
  tag_index::set_bits(mask, in_block(rows.begin), in_block(rows.end));
}

}  // namespace

std::uint64_t EventSet::place_of(std::size_t slot, std::uint32_t row) const {
  const tag_index::Extent& extent = extent_of(slot);
  return extent.position_of(block_of(extent, slot) * tag_index::kBlockRows + row);
}

EventRange EventSet::events_of(std::size_t slot) const {
  const tag_index::Extent& extent = extent_of(slot);
  const std::uint32_t first = block_of(extent, slot) * tag_index::kBlockRows;
  return {extent.position_of(std::max(first, extent.first_row)),
          std::min(extent.position_of(first + tag_index::kBlockRows), extent.events().end)};
}

std::vector<std::size_t> EventSet::used_slots() const {
  std::vector<std::size_t> slots;
  slots.reserve(masks_.size());
  for (const auto& [slot, mask] : masks_) slots.push_back(slot);
  return slots;
}

std::vector<const tag_index::Extent*> EventSet::used_extents() const {
  std::vector<const tag_index::Extent*> extents;
  for (auto used = masks_.begin(); used != masks_.end();) {
    const tag_index::Extent& extent = *extents.emplace_back(&extent_of(used->first));
    used = masks_.upper_bound(slot_of(extent, block_at(extent, extent.events().end - 1)));
  }
  return extents;
}

std::span<const std::uint64_t> EventSet::mask(std::size_t slot) const {
  const auto found = masks_.find(slot);
  return found == masks_.end() ? std::span<const std::uint64_t>() : found->second;
}

tag_index::Mask EventSet::writable(std::size_t slot) {
  std::unique_lock lock(*mutex_);
  Buffer<std::uint64_t>& mask = masks_[slot];
  lock.unlock();
  if (mask.empty()) {
    const tag_index::Extent& extent = extent_of(slot);
    const std::uint32_t rows = extent.segment.rows - block_of(extent, slot) * tag_index::kBlockRows;
    mask = Buffer<std::uint64_t>(tag_index::words_for(std::min(rows, tag_index::kBlockRows)), 0);
  }
  return mask;
}

void EventSet::add(std::size_t slot, tag_index::Mask rows) {
  if (rows.empty()) return;
  const tag_index::Mask own = writable(slot);
  std::ranges::transform(own, rows, own.begin(), std::bit_or());
}

void EventSet::add(const Matches& matches) {
  const tag_index::Mask own = writable(slot_of(*matches.extent, matches.block));
  for (const std::uint32_t row : matches.rows) own[row / 64] |= std::uint64_t{1} << (row % 64);
}

void EventSet::add(EventRange events) {
  while (events.begin < events.end) {
    const tag_index::Extent& extent = snapshot_->extent_at(events.begin);
    const tag_index::RowRange rows = rows_within(extent, events);
    for (std::uint32_t block = rows.first_block(); block < rows.end_block(); ++block)
      set_rows(writable(slot_of(extent, block)), block, rows);
    events.begin = extent.events().end;
  }
}

template <typename Visitor>
void EventSet::for_each_mask(EventRange events, Visitor visitor) const {
  if (masks_.empty() || events.begin >= std::min(events.end, snapshot_->events())) return;
  auto used = masks_.begin();
  if (events.begin > 0) {
    const tag_index::Extent& first = snapshot_->extent_at(events.begin);
    used = masks_.lower_bound(slot_of(first, block_at(first, events.begin)));
  }
  Buffer<std::uint64_t> members;
  for (; used != masks_.end(); ++used) {
    const tag_index::Extent& extent = extent_of(used->first);
    const tag_index::RowRange rows = rows_within(extent, events);
    const std::uint32_t block = block_of(extent, used->first);
    if (rows.begin == rows.end || block >= rows.end_block()) return;
    members.resize(used->second.size());
    std::ranges::fill(members, 0);
    set_rows(members, block, rows);
    if (tag_index::keep_bits(used->second.data(), true, members) && !visitor(extent, block, tag_index::Mask(members)))
      return;
  }
}

std::uint64_t EventSet::size(EventRange events) const {
  std::uint64_t count = 0;
  for_each_mask(events, [&](const tag_index::Extent&, std::uint32_t, tag_index::Mask members) {
    count += tag_index::count_bits(members);
    return true;
  });
  return count;
}

std::optional<std::uint64_t> EventSet::position_after(std::uint64_t begin, std::uint64_t count) const {
  std::optional<std::uint64_t> place;
  for_each_mask({begin, UINT64_MAX},
                [&](const tag_index::Extent& extent, std::uint32_t block, tag_index::Mask members) {
                  const std::size_t here = tag_index::count_bits(members);
                  if (count >= here) {
                    count -= here;
                    return true;
                  }
                  expr::Positions rows(here + 8);
                  tag_index::positions_of(members, rows.data());
                  place = extent.position_of(block * tag_index::kBlockRows + rows[count]);
                  return false;
                });
  return place;
}

void EventSet::for_each(const MatchVisitor& visitor, EventRange events) const {
  FileSplitter splitter(*snapshot_);
  expr::Positions rows;
  for_each_mask(events, [&](const tag_index::Extent& extent, std::uint32_t block, tag_index::Mask members) {
    rows.resize(tag_index::count_bits(members) + 8);
    rows.resize(tag_index::positions_of(members, rows.data()));
    splitter.split(extent, block, rows, visitor);
    return true;
  });
}

MatchVisitor EventSet::without_members(MatchVisitor next) const {
  return [this, next = std::move(next)](Matches matches) {
    const std::span<const std::uint64_t> members = mask(slot_of(*matches.extent, matches.block));
    if (members.empty()) return next(matches);
    expr::Positions kept;
    for (const std::uint32_t row : matches.rows) {
      if ((members[row / 64] >> (row % 64) & 1) == 0) kept.push_back(row);
    }
    matches.rows = kept;
    if (!kept.empty()) next(matches);
  };
}

}  // namespace skimdex::query
