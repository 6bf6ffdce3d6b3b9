#pragma once

#include "cache/cache.h"
#include "query/matches.h"
#include "skimdex/rows.h"
#include "tag_index/segment.h"
#include "tasks/task_queue.h"

namespace skimdex {

struct Rows::Data {
  static const Data& of(const Rows& rows) { return *rows.data_; }

  const std::vector<std::string>& names;
  std::size_t size = 0;
  std::vector<Value> values;
  /// Where the rows are.
  Matches matches;
  /// For each column, 1 if its reals were stored as floats. It may be empty if none was.
  std::span<const std::uint8_t> are_floats;

  [[nodiscard]] bool is_float(std::size_t column) const {
    return column < are_floats.size() && are_floats[column] != 0;
  }
};

struct RowColumn {
  std::string name;
  /// What the places of `expr` refer to.
  std::string text;
  Expr expr;
};

/// Throws if a column is wrong. See Dataset for `texts`.
std::vector<RowColumn> row_columns(const Snapshot& snapshot, const std::vector<std::string>& texts);

bool reads_files(const Snapshot& snapshot, const std::vector<RowColumn>& columns);

/// Computes columns for matches, from the tags where it can and else from the files.
class RowMaker {
 public:
  using Visitor = std::function<void(Rows::Data&)>;

  /// `columns` must outlive this object. It leaves `workers` and `cache` alone unless a column reads files.
  RowMaker(const Snapshot& snapshot, const std::vector<RowColumn>& columns, WorkerPool& workers, Visitor visitor,
           Cache* cache = nullptr);

  /// In dataset order.
  void add(const Matches& matches);
  /// Returns the number of rows.
  std::uint64_t finish();

 private:
  /// The columns for one schema.
  struct Recipe {
    std::vector<Expr> columns;
    std::vector<Input> inputs;
    Flags are_floats;
  };

  const Recipe& recipe_for(const Extent& extent);
  void submit();
  /// `read` holds the columns from the file, and is moved past these rows.
  void emit(const Matches& matches, SourceBatch& read, std::span<std::size_t> first_elements);

  const Snapshot& snapshot_;
  const std::vector<RowColumn>& columns_;
  const RunOptions& run_;
  Visitor visitor_;
  Cache* cache_;
  std::vector<std::string> names_;
  std::vector<std::optional<Recipe>> recipes_;
  std::shared_ptr<const Segment> segment_;
  const Extent* extent_ = nullptr;
  TagLoader tags_;
  std::uint64_t rows_ = 0;
  MatchGroup group_;
  EntryRanges entries_;
  TaskQueue queue_;
};

}  // namespace skimdex
