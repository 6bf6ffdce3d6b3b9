// Evaluating expressions on columns that are read from a source instead of from the index.
#pragma once

#include "base/source.h"
#include "expr/evaluate.h"

namespace skimdex::tag_index {

/// A column that an expression reads.
struct Input {
  std::string name;
  bool lengths_only = false;

  SKIMDEX_FIELDS(name, lengths_only)
  auto operator<=>(const Input&) const = default;
};

inline Input input_of(const expr::Expr& leaf) { return {leaf.text, leaf.op == expr::Op::kLengthOf}; }

/// Returns the place of a column among those of the source. Throws ErrorCode::kSourceChanged if it has none.
std::size_t index_of(const ColumnSource& source, const std::string& name);

/// Adds the kColumn and kLengthOf leaves of `expr` to `inputs`, which stays sorted and holds each once.
void add_inputs(const expr::Expr& expr, std::vector<Input>& inputs);

/// Returns an array's lengths as a scalar column.
ColumnData lengths_as_column(const ColumnData& array);

/// Reads one column for each input. An input that wants only lengths gets them as a scalar column.
std::vector<ColumnData> read_inputs(ColumnSource& source, std::span<const Input> inputs, const EntryRanges& entries);

/// Some entries of a file, with their columns. The batch owns none of its data.
struct SourceBatch {
  std::string_view address;
  std::span<const std::int64_t> entries;
  std::span<const Input> inputs;
  std::span<const ColumnData> columns;
  /// The row of `columns`, and for each column the element, at which the batch starts.
  std::size_t first_row = 0;
  std::span<const std::size_t> first_elements;
  /// The number of entries of the whole file.
  std::uint64_t file_entries = 0;

  /// Returns the mean number of values in a row, for a kColumn.
  [[nodiscard]] double elements_in_row(const expr::Expr& leaf) const;
  /// Returns the values of a leaf, which must not be a kTag.
  [[nodiscard]] expr::Value load(const expr::Expr& leaf) const;
  [[nodiscard]] expr::Evaluator evaluator() const {
    return {entries.size(), [this](const expr::Expr& leaf) { return load(leaf); }};
  }
};

/// Moves `first_elements` past the rows of a batch that has been used.
void skip_elements(const SourceBatch& batch, std::span<std::size_t> first_elements);

/// Reads what `expr` needs for `entries` in bounded memory, and hands it over in batches that fit the CPU's cache.
void for_each_batch(ColumnSource& source, std::string_view address, const expr::Expr& expr, const EntryRanges& entries,
                    const std::function<void(const SourceBatch&)>& visitor);

}  // namespace skimdex::tag_index
