#include "tag_index/value_table.h"

#include <array>

namespace skimdex::tag_index {
namespace {

constexpr std::size_t kMaxKeys = 4096;
/// A table's entry must stand for this many rows on average, to stay a small part of the column.
constexpr std::size_t kRowsForEachKey = 256;
/// A key gets a list if it has at most one run in this many rows. kRowsForAllLists limits all lists together.
constexpr std::size_t kRowsForOneList = 128;
constexpr std::size_t kRowsForAllLists = 16;
constexpr std::size_t kFilterSize = 4096;
constexpr std::size_t kSmallSpan = 256;

/// Calls `visitor(key, begin, end)` for each run of equal keys that `wanted` accepts, until it returns false.
template <typename Wanted, typename Visitor>
void for_each_run(std::span<const Key> keys, Wanted wanted, Visitor visitor) {
  for (std::size_t begin = 0, end = 0; begin < keys.size(); begin = end) {
    end = begin + 1;
    if (!wanted(keys[begin])) continue;
    while (end < keys.size() && keys[end] == keys[begin]) ++end;
    if (!visitor(keys[begin], begin, end)) return;
  }
}

}  // namespace

ValueTableWriter::ValueTableWriter(std::uint32_t rows)
    : rows_(rows), max_keys_(std::min(kMaxKeys, rows / kRowsForEachKey)) {}

void ValueTableWriter::count_block(std::span<const Key> keys, const BlockInfo& info) {
  if (tallies_.size() > max_keys_ || max_keys_ == 0) return;
  const auto add = [&](Key key, std::size_t count, std::size_t runs) {
    if (count == 0) return true;
    Tally& tally = tallies_[key];
    tally.count += count;
    tally.runs += runs;
    return tallies_.size() <= max_keys_;
  };
  const Key span = info.greatest - info.least;
  if (span <= 1) {
    const std::size_t lows = std::ranges::count(keys, info.least);
    std::size_t changes = 0;
    for (std::size_t i = 1; i < keys.size(); ++i) changes += keys[i] ^ keys[i - 1] ? 1 : 0;
    add(info.least, lows, changes / 2 + 1);
    add(info.greatest, keys.size() - lows, changes / 2 + 1);
  } else if (span < kSmallSpan) {
    // A word holds the count in its low half and the runs in its high half, so each key needs only one update.
    std::array<std::uint64_t, kSmallSpan> packed{};
    Key previous = ~keys[0];
    for (const Key key : keys)
      packed[key - info.least] += 1 + (std::uint64_t{key != std::exchange(previous, key)} << 32);
    for (std::size_t code = 0; code <= span; ++code)
      add(info.least + code, packed[code] & UINT32_MAX, packed[code] >> 32);
  } else {
    for_each_run(
        keys, [](Key) { return true; },
        [&](Key key, std::size_t begin, std::size_t end) { return add(key, end - begin, 1); });
  }
}

bool ValueTableWriter::choose_lists() {
  if (tallies_.size() > max_keys_) tallies_.clear();
  // Blocks of two values are lists or bits already.
  if (rows_ < kBlockRows || tallies_.size() <= 2) return false;
  std::vector<std::pair<std::uint64_t, Key>> by_cost;
  by_cost.reserve(tallies_.size());
  for (const auto& [key, tally] : tallies_) by_cost.emplace_back(tally.runs, key);
  std::ranges::sort(by_cost);
  maybe_listed_.resize(kFilterSize);
  std::uint64_t spent = 0;
  for (const auto& [runs, key] : by_cost) {
    if (runs > rows_ / kRowsForOneList || spent + runs > rows_ / kRowsForAllLists) break;
    spent += runs;
    tallies_[key].rows.emplace();
    maybe_listed_[key % kFilterSize] = 1;
  }
  return spent > 0;
}

void ValueTableWriter::list_block(std::span<const Key> keys) {
  for_each_run(
      keys, [&](Key key) { return maybe_listed_[key % kFilterSize] != 0; },
      [&](Key key, std::size_t begin, std::size_t end) {
        if (auto& rows = tallies_[key].rows) rows->addRange(listed_rows_ + begin, listed_rows_ + end);
        return true;
      });
  listed_rows_ += keys.size();
}

Section ValueTableWriter::finish(ObjectWriter& out) {
  Buffer<ValueInfo> values;
  for (auto& [key, tally] : tallies_) {
    ValueInfo value{key, tally.count};
    if (tally.rows) {
      tally.rows->runOptimize();
      std::string bytes(tally.rows->getSizeInBytes(), '\0');
      tally.rows->write(bytes.data());
      value.rows = out.add(bytes);
    }
    values.push_back(value);
  }
  return out.add(bytes_of(values));
}

ValueTable::ValueTable(const ObjectReader& object, const Section& section)
    : object_(object), values_(object.array<ValueInfo>(section)) {}

std::span<const ValueInfo> ValueTable::between(Key least, Key greatest) const {
  const auto begin = std::ranges::lower_bound(values_, least, {}, &ValueInfo::key);
  return {begin, std::ranges::upper_bound(begin, values_.end(), greatest, {}, &ValueInfo::key)};
}

const roaring::Roaring& ValueTable::rows_of(const ValueInfo& value) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = lists_.find(value.key); found != lists_.end()) return found->second;
  const std::string_view bytes = object_.read(value.rows);
  auto* bitmap = roaring::api::roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size());
  object_.require(bitmap != nullptr, "a list of rows cannot be read");
  roaring::Roaring rows(bitmap);
  object_.require(roaring::api::roaring_bitmap_internal_validate(&rows.roaring, nullptr),
                  "a list of rows is out of order");
  return lists_.emplace(value.key, std::move(rows)).first->second;
}

void set_bits(Mask mask, std::size_t begin, std::size_t end) {
  while (begin < end) {
    const std::size_t count = std::min(end - begin, 64 - begin % 64);
    mask[begin / 64] |= ~std::uint64_t{0} >> (64 - count) << (begin % 64);
    begin += count;
  }
}

bool set_listed(const roaring::Roaring& rows, std::uint32_t block, std::uint32_t count, Mask mask) {
  namespace api = roaring::api;
  const std::uint32_t first = block * kBlockRows;
  api::roaring_uint32_iterator_t iterator;
  api::roaring_iterator_init(&rows.roaring, &iterator);
  api::roaring_uint32_iterator_move_equalorlarger(&iterator, first);
  bool any = false;
  std::array<api::roaring_uint32_range_closed_t, 8> runs;
  while (iterator.has_value && iterator.current_value < first + count) {
    any = true;
    for (const auto& run :
         std::span(runs).first(api::roaring_uint32_iterator_read_ranges(&iterator, runs.data(), runs.size()))) {
      set_bits(mask, run.min - first, std::min<std::size_t>(std::size_t{run.max} - first + 1, count));
    }
  }
  return any;
}

}  // namespace skimdex::tag_index
