#pragma once

#include "tasks/skim_messages.h"

namespace skimdex::rootio {

/// Some rows of one computed column. See NestedValues.
struct ColumnSlice {
  std::size_t rows = 0;
  std::vector<std::span<const std::uint32_t>> lengths;
  std::string_view bytes;
};

/// Hands out the computed columns of an output tree, in step with its copied entries.
class ColumnFeed {
 public:
  using Visitor = std::function<void(std::size_t column, const ColumnSlice&)>;

  /// `computed` must outlive the feed.
  explicit ColumnFeed(const tasks::ComputedColumns& computed)
      : forms_(computed.forms), records_(computed.path, computed.records) {}

  [[nodiscard]] const std::vector<ColumnForm>& forms() const { return forms_; }
  /// Visits each column of the next `rows` rows, perhaps in several slices.
  void take(std::uint64_t rows, const Visitor& visitor);
  /// Returns how many rows are at hand, which is 0 only at the end.
  std::uint64_t rows_at_hand();

 private:
  const std::vector<ColumnForm>& forms_;
  RecordReader records_;
  TypedBatch batch_;
  std::uint64_t rows_taken_ = 0;
  /// For each column, how many items of each level, and then how many values, have been taken from the batch.
  std::vector<std::vector<std::size_t>> items_taken_;
};

}  // namespace skimdex::rootio
