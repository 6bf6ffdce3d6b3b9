#include "column_cache/cached_columns.h"

#include <numeric>

#include "tag_index/stored_tags.h"

namespace skimdex::column_cache {
namespace {

/// Calls `visitor` with each part of `entries` that lies between two multiples of `rows`.
template <typename Visitor>
void for_each_part(const EntryRanges& entries, std::uint64_t rows, const Visitor& visitor) {
  for (EntryRange rest : entries) {
    while (rest.begin < rest.end) {
      const std::uint64_t end = std::min(rest.end, (rest.begin / rows + 1) * rows);
      visitor(EntryRange{std::exchange(rest.begin, end), end});
    }
  }
}

}  // namespace

std::shared_ptr<const tag_index::Segment> CachedColumns::open(const Tag& tag, std::uint64_t first_entry) {
  const cache::Cache::Column* column = cached_.find(tag, first_entry);
  if (column == nullptr) return nullptr;
  const OpenStripe opened = open_stripe({&column->content, 1}, {&tag, 1});
  cached_.reject(opened, {&tag, 1}, first_entry);
  return opened.segment;
}

std::optional<ColumnData> CachedColumns::read_cached(const ColumnRequest& request, const EntryRanges& entries) {
  const ColumnInfo& info = file_.columns()[request.column];
  if (!info.presence.empty() || entries.empty()) return std::nullopt;
  const Tag tag = Tag::of(info, request.lengths_only);
  std::map<std::uint64_t, expr::Positions> rows_by_block;
  bool is_cached = true;
  for_each_part(entries, tag_index::kBlockRows, [&](EntryRange part) {
    is_cached = is_cached && cached_.find(tag, stripe_around(part.begin, file_.entries()).begin) != nullptr;
    if (!is_cached) return;
    const std::size_t count = part.end - part.begin;
    std::uint32_t* rows = rows_by_block[part.begin / tag_index::kBlockRows].extend(count);
    std::iota(rows, rows + count, part.begin % tag_index::kBlockRows);
  });
  if (!is_cached) return std::nullopt;

  ColumnData data{.type = request.lengths_only ? Type::kUInt32 : info.type};
  std::shared_ptr<const tag_index::Segment> segment;
  std::uint64_t open_stripe_start = 0;
  for (const auto& [block, rows] : rows_by_block) {
    const std::uint64_t start = stripe_around(block * tag_index::kBlockRows, file_.entries()).begin;
    if (std::exchange(open_stripe_start, start) != start || !segment) segment = open(tag, start);
    if (!segment) return std::nullopt;
    tag_index::append_rows(segment->column(tag.name), block - start / tag_index::kBlockRows, rows, data);
  }
  if (!request.lengths_only) return data;
  ColumnData array{info.type, true};
  array.lengths.append(data.values<std::uint32_t>());
  return array;
}

std::vector<ColumnData> CachedColumns::read(std::span<const ColumnRequest> requests, const EntryRanges& entries) {
  std::vector<ColumnData> results(requests.size());
  std::vector<ColumnRequest> lacking;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (std::optional<ColumnData> cached = read_cached(requests[i], entries)) {
      results[i] = std::move(*cached);
    } else {
      lacking.push_back(requests[i]);
      places.push_back(i);
    }
  }
  if (lacking.empty()) return results;
  std::vector<ColumnData> from_file = file_.read(lacking, entries);
  for (std::size_t i = 0; i < places.size(); ++i) results[places[i]] = std::move(from_file[i]);
  return results;
}

}  // namespace skimdex::column_cache
