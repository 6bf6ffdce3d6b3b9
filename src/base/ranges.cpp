#include "base/ranges.h"

namespace skimdex::inline base {

EntryRanges intersection(const EntryRanges& a, const EntryRanges& b) {
  if (a.size() > b.size()) return intersection(b, a);
  EntryRanges common;
  auto first = b.begin();
  for (const EntryRange& range : a) {
    first = std::ranges::upper_bound(first, b.end(), range.begin, {}, &EntryRange::end);
    for (auto other = first; other != b.end() && other->begin < range.end; ++other) {
      add_range(common, {std::max(range.begin, other->begin), std::min(range.end, other->end)});
    }
  }
  return common;
}

EntryRanges difference(const EntryRanges& a, const EntryRanges& b) {
  EntryRanges gaps;
  std::uint64_t next = 0;
  for (const EntryRange& range : b) add_range(gaps, {std::exchange(next, range.end), range.begin});
  add_range(gaps, {next, UINT64_MAX});
  return intersection(a, gaps);
}

EntryRanges set_union(const EntryRanges& a, const EntryRanges& b) {
  EntryRanges sorted;
  std::ranges::merge(a, b, std::back_inserter(sorted), {}, &EntryRange::begin, &EntryRange::begin);
  EntryRanges all;
  for (const EntryRange& range : sorted) {
    const std::uint64_t covered = all.empty() ? 0 : all.back().end;
    if (range.end > covered) add_range(all, {std::max(range.begin, covered), range.end});
  }
  return all;
}

std::string encode_ranges(const EntryRanges& ranges) {
  std::string bytes;
  std::uint64_t last = 0;
  for (const EntryRange& range : ranges) {
    serial::put_varint(bytes, range.begin - std::exchange(last, range.end));
    serial::put_varint(bytes, range.end - range.begin);
  }
  return bytes;
}

EntryRanges decode_ranges(std::string_view bytes) {
  EntryRanges ranges;
  std::uint64_t last = 0;
  for (Cursor in(bytes); !in.at_end();) {
    const std::uint64_t begin = last + in.varint();
    const std::uint64_t end = begin + in.varint();
    if (begin < last || end <= begin) fail(ErrorCode::kDamaged, "a list of entries is out of order");
    add_range(ranges, {begin, last = end});
  }
  return ranges;
}

}  // namespace skimdex::inline base
