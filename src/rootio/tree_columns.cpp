#include "rootio/tree_columns.h"

#include <TBranch.h>
#include <TTree.h>

#include <algorithm>
#include <map>

#include "rootio/columns.h"
#include "rootio/entry_decoder.h"
#include "rootio/tree_schema.h"

namespace skimdex::rootio {
namespace {

/// Carries out one ColumnSource::read(). It decodes each branch once, counters before the arrays that they count.
class TreeRead {
 public:
  TreeRead(const TreeSchema& schema, BasketReader& baskets, const EntryRanges& entries)
      : schema_(schema), baskets_(baskets), entries_(entries), rows_(count_entries(entries)) {}

  void want(std::size_t column, bool with_values) {
    const ColumnOrigin& origin = schema_.origins[column];
    if (origin.row_lengths) want(*origin.row_lengths, true);
    if (origin.counter) want_counter(*origin.counter);
    if (origin.varying == nullptr && !with_values) return;
    BranchRequests& wants = wants_[origin.branch];
    if (origin.varying != nullptr) wants.counts.try_emplace(origin.varying);
    if (with_values && origin.counted != nullptr) {
      wants.counts.try_emplace(origin.counted);
    } else if (with_values) {
      Values& values = wants.values[origin.values];
      values.data.type = schema_.columns[column].type;
      ++values.takers;
    }
    for (const std::size_t counter : schema_.branches[origin.branch].layout.counters) want_counter(counter);
  }

  void decode() {
    for (auto& [branch, wants] : wants_) decode_branch(schema_.branches[branch], wants);
  }

  /// Returns a decoded column. Call it once for each call of want().
  ColumnData take(std::size_t column, bool with_values) {
    const ColumnOrigin& origin = schema_.origins[column];
    ColumnData data{.type = schema_.columns[column].type};
    if (with_values && origin.counted != nullptr) {
      data.bytes.append(bytes_of(wants_[origin.branch].counts[origin.counted]));
    } else if (with_values) {
      Values& values = wants_[origin.branch].values[origin.values];
      data = --values.takers == 0 ? std::move(values.data) : ColumnData(values.data);
    }
    data.is_array = schema_.columns[column].is_array;
    if (!data.is_array) return data;
    if (origin.row_lengths) {
      const ColumnData rows = take(*origin.row_lengths, true);
      data.lengths = flat_lengths(rows.lengths, rows.values<std::uint32_t>());
    } else {
      data.lengths = origin.varying != nullptr ? wants_[origin.branch].counts[origin.varying]
                     : origin.counter          ? counts_of(*origin.counter)
                                               : Buffer<std::uint32_t>(rows_, 1);
    }
    if (origin.multiplier != 1) {
      for (std::uint32_t& length : data.lengths) length *= origin.multiplier;
    }
    return data;
  }

 private:
  struct Values {
    ColumnData data;
    int takers = 0;
  };
  struct BranchRequests {
    std::map<const LayoutNode*, Values> values;
    std::map<const LayoutNode*, Buffer<std::uint32_t>> counts;
  };

  /// Returns true if the counter is a number, and false if it is a split collection, which counts by its length.
  [[nodiscard]] bool counts_by_value(std::size_t column) const { return !schema_.columns[column].is_array; }

  void want_counter(std::size_t column) {
    if (counters_.try_emplace(column).second) want(column, counts_by_value(column));
  }

  const Buffer<std::uint32_t>& counts_of(std::size_t column) {
    std::optional<Buffer<std::uint32_t>>& counts = counters_[column];
    if (!counts) counts = counts_by_value(column) ? as_counts(take(column, true)) : take(column, false).lengths;
    return *counts;
  }

  void decode_branch(const BranchLayout& stored, BranchRequests& wants) {
    std::vector<std::span<const std::uint32_t>> counts;
    counts.reserve(stored.layout.counters.size());
    for (const std::size_t counter : stored.layout.counters) counts.emplace_back(counts_of(counter));
    EntryDecoder decoder(stored.layout, std::move(counts));
    for (auto& [node, values] : wants.values) {
      decoder.want_values(*node, values.data);
      // Most columns have one value in each row, so this is mostly their only allocation.
      if (is_number(values.data.type)) values.data.bytes.resize(rows_ * size_of(values.data.type));
      values.data.bytes.clear();
    }
    for (auto& [node, lengths] : wants.counts) decoder.want_counts(*node, lengths);

    const Basket* basket = nullptr;
    try {
      for (const EntryRange& range : entries_) {
        for (std::uint64_t next = range.begin; next < range.end;) {
          if (basket == nullptr || next >= basket->end_entry) basket = &baskets_.basket_of(*stored.branch, next);
          const std::uint64_t end = std::min(range.end, basket->end_entry);
          decoder.decode(*basket, next, end);
          next = end;
        }
      }
    } catch (const LayoutMismatch& mismatch) {
      fail(mismatch.code(), "entry {} of branch {} {}: {}", mismatch.entry, stored.branch->GetName(),
           mismatch.code() == ErrorCode::kDamaged ? "is damaged, or not stored as described" : "cannot be read",
           mismatch.what());
    }
    // Callers read a tree in consecutive batches, and baskets do not end where batches do.
    if (basket != nullptr && basket->end_entry > entries_.back().end) baskets_.keep_for_later();
  }

  const TreeSchema& schema_;
  BasketReader& baskets_;
  const EntryRanges& entries_;
  std::size_t rows_;
  /// Keyed by the index of the branch.
  std::map<std::size_t, BranchRequests> wants_;
  /// Keyed by the index of the counter's column.
  std::map<std::size_t, std::optional<Buffer<std::uint32_t>>> counters_;
};

class TreeColumns final : public ColumnSource {
 public:
  TreeColumns(SourceFile& file, TTree& tree)
      : entries_(std::max<Long64_t>(tree.GetEntries(), 0)), baskets_(file), schema_(schema_of(file, tree, baskets_)) {}

  [[nodiscard]] std::uint64_t entries() const override { return entries_; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return schema_.columns; }

  [[nodiscard]] std::uint64_t bytes_read() const override { return baskets_.bytes_read(); }

  [[nodiscard]] double bytes_per_entry(std::size_t column) const override {
    const ColumnInfo& info = schema_.columns[column];
    const ColumnOrigin& origin = schema_.origins[column];
    const double length_bytes = info.is_array ? sizeof(std::uint32_t) : 0;
    if (info.type == Type::kOpaque) return length_bytes;
    const auto value_bytes = static_cast<double>(is_number(info.type) ? size_of(info.type) : sizeof(std::string));
    const double fixed_bytes = length_bytes + value_bytes * origin.multiplier;
    if (is_number(info.type) && origin.varying == nullptr && !origin.counter && !origin.row_lengths) return fixed_bytes;
    const auto stored_bytes = static_cast<double>(schema_.branches[origin.branch].branch->GetTotBytes());
    return fixed_bytes + stored_bytes / static_cast<double>(std::max<std::uint64_t>(entries_, 1));
  }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    if (!entries.empty() && entries.back().end > entries_) {
      fail(ErrorCode::kBadRequest, "it has no entry {}", entries.back().end - 1);
    }
    TreeRead reading(schema_, baskets_, entries);
    for (const ColumnRequest& request : requests) reading.want(request.column, wants_values(request, columns()));
    reading.decode();
    std::vector<ColumnData> results;
    results.reserve(requests.size());
    for (const ColumnRequest& request : requests) {
      results.push_back(reading.take(request.column, wants_values(request, columns())));
    }
    return results;
  }

 private:
  std::uint64_t entries_;
  BasketReader baskets_;
  TreeSchema schema_;
};

}  // namespace

std::unique_ptr<ColumnSource> open_tree_columns(SourceFile& file, const std::string& path) {
  return std::make_unique<TreeColumns>(file, file.tree(path));
}

}  // namespace skimdex::rootio
