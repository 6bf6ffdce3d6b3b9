// Columns are expressions whose values are wanted for chosen events.
#pragma once

#include "expr/value_parts.h"
#include "query/stripe_events.h"
#include "skimdex/rows.h"
#include "tag_index/segment.h"
#include "tasks/messages.h"

namespace skimdex::query {

struct RowColumn {
  std::string name;
  /// The text that `expr` was compiled from, for errors.
  std::string text;
  expr::Expr expr;
  SKIMDEX_FIELDS(name, text, expr)
};

/// Returns the values of a leaf in some rows of a batch, which ascend, or in all if `rows` is null.
using RowLoader = std::function<expr::Value(const expr::Expr& leaf, const expr::Positions* rows)>;

}  // namespace skimdex::query

namespace skimdex {

struct Rows::Data {
  static const Data& of(const Rows& rows) { return *rows.data_; }

  const std::vector<std::string>& names;
  std::size_t size = 0;
  /// One value for each column.
  std::vector<expr::Value> values;
  /// The places of the rows in the dataset.
  query::Matches matches;
  /// For each column, 1 if its reals were stored as floats. The span may be empty if there is no such column.
  std::span<const std::uint8_t> are_floats;
  /// A column that is a program has no value. The visitor evaluates what it needs of it with these two.
  std::span<const query::RowColumn> columns;
  const query::RowLoader* load = nullptr;

  [[nodiscard]] bool is_float(std::size_t column) const {
    return column < are_floats.size() && are_floats[column] != 0;
  }
};

}  // namespace skimdex

namespace skimdex::query {

/// Receives a batch of rows. The visitor may change the values or move them away.
using BatchVisitor = std::function<void(Rows::Data&)>;

/// Compiles expressions and expands globs. Empty `texts` give file, entry and the ids. Throws if a column is invalid.
std::vector<RowColumn> row_columns(const tag_index::Snapshot& snapshot, const std::vector<std::string>& texts);

/// Returns a column for the values of each part, and after it one for each of its CompiledPart::lengths.
std::vector<RowColumn> part_columns(const tag_index::Snapshot& snapshot, std::span<const expr::PartRequest> parts);

/// Compiles an expression. Throws unless it gives numbers.
RowColumn number_column(const tag_index::Snapshot& snapshot, const std::string& text);

/// Columns as they are computed in the files of one schema.
struct SchemaColumns {
  static SchemaColumns of(const tag_index::Snapshot& snapshot, std::uint32_t schema,
                          std::span<const RowColumn> columns);

  std::vector<RowColumn> columns;
  /// The branches that are not tags, and so must be read from the file.
  std::vector<tag_index::Input> inputs;
  /// See Rows::Data::are_floats.
  expr::Flags are_floats;
  /// The name that each of `inputs` has among a stripe's columns.
  std::vector<std::string> input_tags;
  SKIMDEX_FIELDS(columns, inputs, are_floats, input_tags)
};

/// Computes columns in one segment, in batches that fit the CPU's cache. The arguments must outlive the evaluator.
class ColumnEvaluator {
 public:
  /// `segment` may be null if no column uses a tag.
  ColumnEvaluator(const SchemaColumns& columns, const std::vector<std::string>& names,
                  std::shared_ptr<const tag_index::Segment> segment)
      : columns_(columns), names_(names), segment_(std::move(segment)) {}

  /// Evaluates columns that read no branches from the files.
  void evaluate(const Matches& matches, const BatchVisitor& visitor);
  /// Evaluates the entries whose inputs a worker has `read`. See visit_entries() for `first`.
  void evaluate(const Matches& first, const tasks::ReadReply& read, const BatchVisitor& visitor);
  /// Evaluates the events of a stripe that has its columns.
  void evaluate(const StripeEvents& stripe, const BatchVisitor& visitor);

 private:
  /// The cached columns of a stripe, which stand in for what a worker would read.
  struct CachedInputs {
    std::vector<const tag_index::StoredColumn*> columns;
    EntryRange entries;
    tag_index::TagLoader loader;
  };

  /// Moves `read` and `first_elements` past the rows of `matches`. `cached` may be null.
  void evaluate(const Matches& matches, tag_index::SourceBatch& read, std::span<std::size_t> first_elements,
                CachedInputs* cached, const BatchVisitor& visitor);
  [[nodiscard]] const tag_index::StoredColumn& column_for(const expr::Expr& leaf, const CachedInputs& cached) const;

  const SchemaColumns& columns_;
  const std::vector<std::string>& names_;
  std::shared_ptr<const tag_index::Segment> segment_;
  tag_index::TagLoader tags_;
};

}  // namespace skimdex::query
