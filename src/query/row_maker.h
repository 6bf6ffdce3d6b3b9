#pragma once

#include "cache/cache.h"
#include "query/columns.h"
#include "tasks/task_queue.h"

namespace skimdex::query {

/// Divides matches among tasks that each read some entries of one file.
class ReadBatcher {
 public:
  /// Receives each task, whose inputs are not yet set, and the task's first matches.
  using Submit = std::function<void(const Matches& first, tasks::ReadTask task)>;

  /// `cache` may be null.
  ReadBatcher(cache::Cache* cache, Submit submit) : cache_(cache), submit_(std::move(submit)) {}

  /// Takes matches in dataset order.
  void add(const Matches& matches);
  void flush();

 private:
  cache::Cache* cache_;
  Submit submit_;
  MatchGroup group_;
  EntryRanges entries_;
};

/// Computes columns for matches, from the tags where possible and otherwise from the files.
class RowMaker {
 public:
  /// `columns` must outlive this object. `workers` and `cache` are used only if a column reads files.
  RowMaker(const tag_index::Snapshot& snapshot, const std::vector<RowColumn>& columns, tasks::WorkerPool& workers,
           BatchVisitor visitor, cache::Cache* cache = nullptr);

  /// Takes matches in dataset order.
  void add(const Matches& matches);
  /// Returns the number of rows. If there were none, the visitor gets one empty batch.
  std::uint64_t finish();
  /// Returns the compressed bytes that workers have read for the columns.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  const SchemaColumns& columns_in(const tag_index::Extent& extent);
  ColumnEvaluator& evaluator_for(const tag_index::Extent& extent);
  void submit(const Matches& first, tasks::ReadTask task);

  const tag_index::Snapshot& snapshot_;
  const std::vector<RowColumn>& columns_;
  const RunOptions& run_;
  BatchVisitor visitor_;
  std::vector<std::string> names_;
  std::map<std::uint32_t, SchemaColumns> by_schema_;
  const tag_index::Extent* extent_ = nullptr;
  std::optional<ColumnEvaluator> evaluator_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_read_ = 0;
  ReadBatcher reads_;
  tasks::TaskQueue queue_;
};

}  // namespace skimdex::query
