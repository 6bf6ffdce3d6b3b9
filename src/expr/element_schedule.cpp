#include "expr/element_schedule.h"

namespace skimdex::expr {
namespace {

constexpr std::uint32_t kElementsInChunk = 2048;

template <typename T>
Buffer<T> part_of(const Buffer<T>& all, std::size_t first, std::size_t count) {
  Buffer<T> part;
  part.append(std::span(all).subspan(first, count));
  return part;
}

}  // namespace

bool ElementSchedule::next_chunk() {
  const Positions& offsets = *offsets_;
  const auto rows = static_cast<std::uint32_t>(offsets.size() - 1);
  if (chunk_offsets_ && end_row_ == rows) return false;
  first_row_ = end_row_;
  const std::uint32_t first_item = offsets[first_row_];
  end_row_ = std::lower_bound(offsets.begin() + first_row_, offsets.begin() + rows, first_item + kElementsInChunk) -
             offsets.begin();
  auto own = std::make_shared<Positions>(end_row_ - first_row_ + 1);
  std::transform(&offsets[first_row_], &offsets[end_row_] + 1, own->begin(),
                 [=](std::uint32_t item) { return item - first_item; });
  chunk_offsets_ = std::move(own);
  rows_of_items_.clear();
  source_offsets_ = nullptr;
  return true;
}

const Positions& ElementSchedule::rows_of_items() {
  if (rows_of_items_.empty()) {
    rows_of_items_ = rows_of_elements(*chunk_offsets_);
    std::ranges::transform(rows_of_items_, rows_of_items_.begin(),
                           [first = first_row_](std::uint32_t row) { return row + first; });
  }
  return rows_of_items_;
}

Value ElementSchedule::elements(const Value& array, const Positions* array_rows) {
  const std::uint32_t* own = offsets_->data();
  const std::uint32_t* theirs = array.offsets->data();
  const std::uint32_t first_item = own[first_row_];
  if (array_rows == nullptr && std::equal(own + first_row_, own + end_row_ + 1, theirs + first_row_)) {
    Value value{.is_absent = array.is_absent};
    std::visit([&](const auto& all) { value.data = part_of(all, first_item, items()); }, array.data);
    if (!array.states.empty()) value.states = part_of(array.states, first_item, items());
    return value;
  }
  if (source_offsets_ != array.offsets || source_rows_ != array_rows) {
    source_offsets_ = array.offsets;
    source_rows_ = array_rows;
    const std::uint32_t* outer_rows = array_rows != nullptr ? array_rows->data() : nullptr;
    sources_.resize(items());
    std::ranges::transform(rows_of_items(), sources_.begin(), [=, item = first_item](std::uint32_t row) mutable {
      const std::uint32_t there = outer_rows != nullptr ? outer_rows[row] : row;
      const std::uint32_t at = theirs[there] + (item++ - own[row]);
      return at < theirs[there + 1] ? at : kNowhere;
    });
  }
  return gather(array, sources_);
}

}  // namespace skimdex::expr
