#pragma once

#include "cache/cache.h"
#include "query/columns.h"
#include "query/file_filter.h"
#include "query/stripe_reader.h"

namespace skimdex::query {

/// Divides matches among tasks that each read some entries of one file.
class ReadBatcher {
 public:
  /// Receives each task, and the task's first matches.
  using Submit = std::function<void(const Matches& first, tasks::ReadTask task)>;

  /// `cache` may be null.
  ReadBatcher(cache::Cache* cache, StripeReader::InputsOf inputs_of, Submit submit)
      : tasks_(cache), inputs_of_(std::move(inputs_of)), submit_(std::move(submit)) {}

  /// Takes matches in dataset order.
  void add(Matches matches);
  void flush();

 private:
  ReadTaskMaker tasks_;
  StripeReader::InputsOf inputs_of_;
  Submit submit_;
  MatchGroup group_;
  EntryRanges entries_;
};

/// Computes columns for matches, from the tags where possible, and otherwise from the cache or the files.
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
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_ + stripes_.bytes_read(); }

 private:
  const SchemaColumns& columns_in(std::uint32_t schema);
  ColumnEvaluator& evaluator_for(const tag_index::Extent& extent);
  StripeReader::InputsOf inputs_of();
  void submit(const Matches& first, const tasks::ReadTask& task);
  void settle(std::span<StripeEvents> wave);
  /// Hands over the rows that workers are still reading.
  void finish_reads();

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
  StripeReader stripes_;
  StripeWaves waves_;
  ReadBatcher reads_;
  tasks::TaskQueue queue_;
};

}  // namespace skimdex::query
