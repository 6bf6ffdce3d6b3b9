#include "tag_index/id_ranges.h"

#include <ranges>

#include "base/checksum.h"
#include "expr/binder.h"

namespace skimdex::tag_index {

CurrentIds::CurrentIds(const Snapshot& snapshot) : snapshot_(snapshot) {
  for (const std::string& name : snapshot.manifest().settings.ids) {
    tags_.push_back(snapshot.catalog().knows(name) ? expr::compile_name(name, snapshot.catalog()).text : name);
  }
}

void CurrentIds::for_each_without(const std::function<void(const Extent&)>& visitor) const {
  snapshot_.for_each_extent(visitor, kEverything,
                            [&](std::uint32_t, std::span<const IdColumn> ids) { return !are(ids); });
}

std::vector<IdColumn> CurrentIds::ranges() const {
  Summary all;
  snapshot_.extent_tree().walk(
      [&](const TreeEntry& entry, const TreePlace&) {
        if (are(entry.summary.ids)) all.add(entry.summary);
        return entry.summary.ids.empty();
      },
      [](const TreeEntry&, const TreePlace&) {});
  return all.ids;
}

IdReader::IdReader(const Snapshot& snapshot, const SegmentInfo& segment, const IdFields& fields)
    : segment_(snapshot.segment(segment)) {
  for (const std::size_t field : fields) {
    const std::string& tag = segment.ids.at(field).tag;
    const StoredColumn& column = segment_->column(tag);
    fields_.push_back({&column.keys(), column.record().coding.sort == Coding::Sort::kSigned ? Coding::kBias : 0});
    if (is_derived_tag(tag)) presences_.push_back(&segment_->column(presence_tag(tag)).keys());
  }
}

std::pair<Id, Id> IdReader::bounds(std::uint32_t block) const {
  std::pair<Id, Id> ends{};
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    ends.first[i] = fields_[i].stream->info(block).least - fields_[i].bias;
    ends.second[i] = fields_[i].stream->info(block).greatest - fields_[i].bias;
  }
  return ends;
}

std::span<const std::uint32_t> IdReader::load(std::uint32_t block, std::span<const std::uint32_t> rows) {
  for (const Stream* presence : presences_) {
    const Buffer<Key> flags = presence->gather(block, rows);
    expr::Positions kept;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (flags[i] != 0) kept.push_back(rows[i]);
    }
    rows = present_ = std::move(kept);
  }
  for (Field& field : fields_) field.keys = field.stream->gather(block, rows);
  return rows;
}

EntryRange IdReader::bisect(const Id& id) {
  const auto id_in = [&](std::uint32_t row) {
    load(row / kBlockRows, std::array{row % kBlockRows});
    return at(0);
  };
  const auto block_end = [&](std::uint32_t block) { return block * kBlockRows + segment_->rows_in(block); };
  // The bounds of most blocks tell that they end before the id, or do not, without reading them.
  const auto ends_before = [&](std::uint32_t block) {
    const auto [least, greatest] = bounds(block);
    return greatest < id || (least < id && id_in(block_end(block) - 1) < id);
  };
  const std::uint32_t rows = segment_->record().rows;
  const auto blocks = std::views::iota(0U, blocks_for(rows));
  const std::uint32_t block = std::ranges::partition_point(blocks, ends_before) - blocks.begin();
  if (block == blocks.size()) return {};
  const auto in_block = std::views::iota(block * kBlockRows, block_end(block));
  EntryRange found;
  found.begin = found.end = in_block[0] + (std::ranges::lower_bound(in_block, id, {}, id_in) - in_block.begin());
  while (found.end < rows && id_in(found.end) == id) ++found.end;
  return found;
}

IdRanges::IdRanges(IdFields fields, std::vector<IdRange> ranges) : fields_(std::move(fields)) {
  std::ranges::sort(ranges, {}, &IdRange::first);
  for (const IdRange& range : ranges) {
    if (ranges_.empty() || range.first > ranges_.back().last) ranges_.push_back(range);
    ranges_.back().last = std::max(ranges_.back().last, range.last);
  }
}

std::string IdRanges::content_digest() const { return digest(bytes_of(ranges_)); }

std::optional<bool> IdRanges::verdict(const Id& least, const Id& greatest) const {
  const auto range = std::ranges::lower_bound(ranges_, least, {}, &IdRange::last);
  if (range == ranges_.end() || range->first > greatest) return false;
  return range->first <= least && greatest <= range->last ? std::optional(true) : std::nullopt;
}

bool IdRanges::may_overlap(std::span<const IdColumn> bounds) const {
  if (bounds.size() <= fields_.back()) return true;
  Id least{};
  Id greatest{};
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    least[i] = bounds[fields_[i]].least;
    greatest[i] = bounds[fields_[i]].greatest;
  }
  return verdict(least, greatest) != false;
}

std::optional<bool> IdRanges::verdict(const IdReader& ids, std::uint32_t block) const {
  const auto [least, greatest] = ids.bounds(block);
  const std::optional<bool> known = verdict(least, greatest);
  return known == true && ids.has_gaps() ? std::nullopt : known;
}

bool IdRanges::keep(IdReader& ids, std::uint32_t block, Mask mask) const {
  expr::Positions open(mask.size() * 64 + 8);
  open.resize(positions_of(mask, open.data()));
  const std::span<const std::uint32_t> rows = ids.load(block, open);
  std::ranges::fill(mask, 0);
  bool is_inside = false;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!ids.repeats_previous(i)) {
      const Id id = ids.at(i);
      is_inside = verdict(id, id) == true;
    }
    mask[rows[i] / 64] |= std::uint64_t{is_inside} << (rows[i] % 64);
  }
  return has_bits(mask);
}

}  // namespace skimdex::tag_index
