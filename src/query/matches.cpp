#include "query/matches.h"

#include <numeric>

#include "tag_index/layout.h"

namespace skimdex::query {

void Matches::add_entries(EntryRanges& ranges) const {
  const auto entry = [&](std::uint32_t row) { return static_cast<std::uint64_t>(row + entry_offset); };
  if (rows.back() - rows.front() + 1 == rows.size())
    return add_range(ranges, {entry(rows.front()), entry(rows.back()) + 1});
  for (const std::uint32_t row : rows) add_range(ranges, {entry(row), entry(row) + 1});
}

void FileSplitter::split(const tag_index::Extent& extent, std::uint32_t block, std::span<const std::uint32_t> rows,
                         const MatchVisitor& visitor) {
  if (std::exchange(extent_, &extent) != &extent) cursor_.emplace(snapshot_, extent);
  const std::int64_t first = std::int64_t{block} * tag_index::kBlockRows;
  while (!rows.empty()) {
    cursor_->seek(first + rows.front());
    const std::size_t count = std::ranges::lower_bound(rows, cursor_->end_row() - first) - rows.begin();
    visitor({&extent, cursor_->number(), &cursor_->file(), block, rows.first(count), first - cursor_->begin_row()});
    rows = rows.subspan(count);
  }
}

void MatchGroup::add(const Matches& matches, EntryRanges& entries) {
  if (size_ == 0) first_ = matches;
  first_.rows = {};
  size_ += matches.rows.size();
  matches.add_entries(entries);
}

void visit_entries(const Matches& first, const EntryRanges& entries, const MatchVisitor& visitor) {
  Matches matches = first;
  Buffer<std::uint32_t> rows;
  const auto flush = [&] {
    matches.rows = rows;
    if (!rows.empty()) visitor(matches);
    rows.clear();
  };
  for (const EntryRange& range : entries) {
    for (std::uint64_t entry = range.begin; entry < range.end;) {
      const std::uint64_t row = entry - matches.entry_offset;
      if (row >= tag_index::kBlockRows) {
        flush();
        matches.block += row / tag_index::kBlockRows;
        matches.entry_offset += static_cast<std::int64_t>(row - row % tag_index::kBlockRows);
        continue;
      }
      const std::size_t count = std::min(range.end - entry, tag_index::kBlockRows - row);
      std::uint32_t* added = rows.extend(count);
      std::iota(added, added + count, row);
      entry += count;
    }
  }
  flush();
}

}  // namespace skimdex::query
