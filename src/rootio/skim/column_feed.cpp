#include "rootio/skim/column_feed.h"

#include <numeric>

namespace skimdex::rootio {

std::uint64_t ColumnFeed::rows_at_hand() {
  if (rows_taken_ < batch_.rows) return batch_.rows - rows_taken_;
  const std::optional<std::string> record = records_.next();
  batch_ = record ? decode<TypedBatch>(*record) : TypedBatch();
  rows_taken_ = 0;
  items_taken_.clear();
  for (const ColumnForm& form : forms_) items_taken_.emplace_back(form.levels() + 1);
  return batch_.rows;
}

void ColumnFeed::take(std::uint64_t rows, const Visitor& visitor) {
  while (rows > 0 && !forms_.empty()) {
    const std::size_t count = std::min(rows, rows_at_hand());
    if (count == 0) fail(ErrorCode::kDamaged, "the computed columns have too few rows");
    for (std::size_t column = 0; column < forms_.size(); ++column) {
      const NestedValues& values = batch_.columns.at(column);
      std::vector<std::size_t>& taken = items_taken_[column];
      ColumnSlice slice{count};
      std::size_t items = count;
      for (std::size_t level = 0; level < values.lengths.size(); ++level) {
        const std::span lengths =
            slice.lengths.emplace_back(std::span(values.lengths[level]).subspan(taken[level], items));
        taken[level] += items;
        items = std::reduce(lengths.begin(), lengths.end(), std::size_t{0});
      }
      const std::size_t width = forms_[column].value_bytes();
      slice.bytes = bytes_of(values.bytes).substr(taken.back() * width, items * width);
      taken.back() += items;
      visitor(column, slice);
    }
    rows_taken_ += count;
    rows -= count;
  }
}

}  // namespace skimdex::rootio
