#include "column_cache/cached_columns.h"

#include <numeric>

#include "column_cache/stripe_writer.h"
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

std::vector<StripeUse> uses_of(const EntryRanges& entries, std::uint64_t file_entries) {
  std::vector<StripeUse> uses;
  for_each_part(entries, StripeUse::kGranuleRows, [&](EntryRange part) {
    if (uses.empty() || part.begin >= uses.back().stripe.end) uses.push_back({stripe_around(part.begin, file_entries)});
    uses.back().add(part.begin, part.end - part.begin);
  });
  return uses;
}

}  // namespace

void CachedColumns::fill(std::span<const tag_index::Input> inputs, const EntryRanges& entries) {
  const auto tags =
      tags_for(inputs, [&](const std::string& name) { return &columns_[tag_index::index_of(*this, name)]; });
  if (!tags) return;
  const std::vector<StripeUse> uses = uses_of(entries, entries_);
  for (const StripeUse& use : uses) {
    const std::vector<Tag> missing = cached_.missing(*tags, use.stripe.begin);
    const bool pays = !missing.empty() && cached_.pays_to_fill(missing, use, ReadCost::kBaskets);
    cached_.note_use(*tags, use);
    const std::optional<DraftPlace> place = pays ? DraftPlace::in(cache_) : std::nullopt;
    if (!place) continue;
    try {
      const WrittenStripes written = write_stripes(open_file_(), inputs_of(missing), {use.stripe}, *place);
      written.write_failure.empty() ? cached_.add(missing, {use.stripe}, written.slices)
                                    : cache_.give_up(written.write_failure);
    } catch (const Error& error) {
      // The damage may lie in entries that are not asked for.
      if (error.code() != ErrorCode::kDamaged) throw;
    }
  }
  for (const Tag& tag : *tags) {
    const std::shared_ptr<const tag_index::Segment> first = uses.empty() ? nullptr : open(tag, uses[0].stripe.begin);
    if (first && !tag.input.lengths_only)
      entry_bytes_[tag.name] = sizeof(std::uint32_t) + sizeof(std::string) * first->elements_in_row(tag.name);
  }
  for (const tag_index::Input& input : inputs) {
    if (input.lengths_only) entry_bytes_.try_emplace(input.name, sizeof(std::uint32_t));
  }
}

double CachedColumns::bytes_per_entry(std::size_t column) const {
  if (const auto known = entry_bytes_.find(columns_[column].name); known != entry_bytes_.end()) return known->second;
  const ColumnSource& file = open_file_();
  return file.bytes_per_entry(&file.columns() == &columns_ ? column : tag_index::index_of(file, columns_[column].name));
}

std::shared_ptr<const tag_index::Segment> CachedColumns::open(const Tag& tag, std::uint64_t first_entry) {
  const cache::Cache::Column* column = cached_.find(tag, first_entry);
  if (column == nullptr) return nullptr;
  const OpenStripe opened = open_stripe({&column->content, 1}, {&tag, 1});
  cached_.reject(opened, {&tag, 1}, first_entry);
  return opened.segment;
}

std::optional<ColumnData> CachedColumns::read_cached(const ColumnRequest& request, const EntryRanges& entries) {
  const ColumnInfo& info = columns_[request.column];
  if (!info.presence.empty() || entries.empty()) return std::nullopt;
  const Tag tag = Tag::of(info, request.lengths_only);
  std::map<std::uint64_t, expr::Positions> rows_by_block;
  bool is_cached = true;
  for_each_part(entries, tag_index::kBlockRows, [&](EntryRange part) {
    is_cached = is_cached && cached_.find(tag, stripe_around(part.begin, entries_).begin) != nullptr;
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
    const std::uint64_t start = stripe_around(block * tag_index::kBlockRows, entries_).begin;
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
      lacking.push_back(
          {tag_index::index_of(open_file_(), columns_[requests[i].column].name), requests[i].lengths_only});
      places.push_back(i);
    }
  }
  if (lacking.empty()) return results;
  std::vector<ColumnData> from_file = open_file_().read(lacking, entries);
  for (std::size_t i = 0; i < places.size(); ++i) results[places[i]] = std::move(from_file[i]);
  return results;
}

}  // namespace skimdex::column_cache
