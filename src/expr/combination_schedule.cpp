#include "expr/combination_schedule.h"

#include <numeric>

namespace skimdex::expr {
namespace {

constexpr std::uint32_t kLanesInTile = 128;
/// A chunk's values stay in the CPU's first cache, and are still many enough to repay each operation's set-up.
constexpr std::size_t kItemsInChunk = 1536;

template <typename T>
void add_padding(Buffer<T>& elements) {
  elements.reserve(elements.size() + kRunPadding / sizeof(T));
}

template <typename T>
Buffer<T> copied_runs(std::span<const Run> runs, std::size_t items, int slot, const Buffer<T>& by_lanes) {
  Buffer<T> elements(items + kRunPadding / sizeof(T));
  copy_runs(runs, slot, by_lanes.data(), sizeof(T), elements.data());
  elements.resize(items);
  return elements;
}

}  // namespace

double combinations_of(std::uint32_t count, int arity) {
  double ways = 1;
  for (int i = 0; i < arity; ++i) ways = ways * std::max(static_cast<double>(count) - i, 0.0) / (i + 1);
  return ways;
}

CombinationSchedule::CombinationSchedule(const Positions& counts, int arity) : arity_(arity) {
  std::uint32_t most = 0;
  for (const std::uint32_t count : counts) most = std::max(most, count);
  if (std::cmp_less(most, arity)) return;
  // This is a counting sort. The rows with n elements come after the lanes that have the position n.
  Positions next(most + 1, 0);
  for (const std::uint32_t count : counts) ++next[count];
  for (std::uint32_t count = most + 1, lanes = 0; count-- > 0;) lanes += std::exchange(next[count], lanes);
  lanes_at_.resize(most);
  for (std::uint32_t position = 0; position < most; ++position)
    lanes_at_[position] = next[std::max<std::uint32_t>(position, arity - 1)];
  order_.resize(counts.size());
  for (std::uint32_t row = 0; row < counts.size(); ++row) order_[next[counts[row]]++] = row;
  order_.resize(lanes_at_[0]);
  starts_ = *offsets_from(lanes_at_);
  count_in_tile_ = most;
  std::iota(positions_.begin(), positions_.end(), 0);
}

void CombinationSchedule::advance() {
  int slot = arity_ - 2;
  while (slot >= 0 && positions_[slot] + (arity_ - slot) == count_in_tile_) --slot;
  if (slot >= 0) return std::iota(&positions_[slot], positions_.begin() + arity_, positions_[slot] + 1);
  tile_ += kLanesInTile;
  while (count_in_tile_ > 0 && lanes_at_[count_in_tile_ - 1] <= tile_) --count_in_tile_;
  std::iota(positions_.begin(), positions_.end(), 0);
}

bool CombinationSchedule::next_chunk() {
  runs_.clear();
  rows_of_items_.clear();
  items_ = 0;
  const int bits = bits_of_position(arity_);
  const int last = arity_ - 1;
  while (tile_ < order_.size() && items_ < kItemsInChunk) {
    Run model{.first_lane = tile_};
    for (int slot = 0; slot < last; ++slot) {
      model.code = (model.code | positions_[slot]) << bits;
      model.starts[slot] = starts_[positions_[slot]] + tile_;
    }
    std::uint32_t position = positions_[last];
    std::size_t items = items_;
    runs_.reserve(kItemsInChunk);
    Run* run = runs_.end();
    for (const std::uint32_t end = count_in_tile_; position < end && items < kItemsInChunk; ++position, ++run) {
      *run = model;
      run->code |= position;
      run->starts[last] = starts_[position] + model.first_lane;
      items += run->lanes = std::min(lanes_at_[position] - model.first_lane, kLanesInTile);
    }
    runs_.resize(run - runs_.begin());
    items_ = items;
    positions_[last] = position;
    if (position == count_in_tile_) advance();
  }
  return !std::exchange(has_started_, true) || items_ > 0;
}

const Positions& CombinationSchedule::rows_of_items() {
  if (rows_of_items_.empty()) {
    rows_of_items_.reserve(items_);
    for (const Run& run : runs_) rows_of_items_.append(std::span(order_).subspan(run.first_lane, run.lanes));
  }
  return rows_of_items_;
}

const Value& CombinationSchedule::by_lanes(const Value& array, const Positions* array_rows) {
  if (const auto known = by_lanes_.find(&array); known != by_lanes_.end()) return known->second;
  const Positions& offsets = *array.offsets;
  if (!source_offsets_ || source_rows_ != array_rows ||
      (source_offsets_ != array.offsets && *source_offsets_ != offsets)) {
    source_offsets_ = array.offsets;
    source_rows_ = array_rows;
    Positions firsts(order_.size());
    Positions ends(order_.size());
    for (std::size_t lane = 0; lane < order_.size(); ++lane) {
      const std::uint32_t row = array_rows != nullptr ? (*array_rows)[order_[lane]] : order_[lane];
      firsts[lane] = offsets[row];
      ends[lane] = offsets[row + 1];
    }
    sources_.resize(starts_.empty() ? 0 : starts_.back());
    for (std::uint32_t position = 0; position < lanes_at_.size(); ++position) {
      std::transform(
          firsts.begin(), firsts.begin() + lanes_at_[position], ends.begin(), &sources_[starts_[position]],
          [=](std::uint32_t first, std::uint32_t end) { return position < end - first ? first + position : kNowhere; });
    }
  }
  Value arranged = gather(array, sources_);
  std::visit([](auto& elements) { add_padding(elements); }, arranged.data);
  if (!arranged.states.empty()) add_padding(arranged.states);
  return by_lanes_[&array] = std::move(arranged);
}

Value CombinationSchedule::elements(const Value& arranged, int slot) const {
  Value value{.is_absent = arranged.is_absent};
  std::visit([&](const auto& all) { value.data = copied_runs(runs(), items_, slot, all); }, arranged.data);
  if (!arranged.states.empty()) value.states = copied_runs(runs(), items_, slot, arranged.states);
  return value;
}

}  // namespace skimdex::expr
