#pragma once

#include <condition_variable>
#include <thread>

#include "execute/executor.h"
#include "output/arrow_export.h"

namespace skimdex::dataset {

/// Gives the typed columns of the events that pass a cut, batch by batch. Its thread reads the next batch while the
/// caller uses one. Not thread-safe.
class TableStream {
 public:
  /// Throws if the cut or a column is wrong. It reads no event yet.
  TableStream(execute::OpenDataset dataset, Cut cut, const std::vector<std::string>& columns, RunOptions run);
  TableStream(const TableStream&) = delete;
  TableStream& operator=(const TableStream&) = delete;
  ~TableStream();

  /// The schema's metadata have the provenance and the sums of weights.
  void export_schema(ArrowSchema& schema) const { output::export_schema(forms_, metadata_, schema); }
  /// Starts reading ahead of the first call of next().
  void start();
  /// Fills `array` with the next batch, or returns false at the end. Runs the wait callbacks while it waits.
  bool next(ArrowArray& array);

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  /// Throws what has ended the stream, if it failed.
  void rethrow_failure() const;

  /// Makes `out` read `stream`, and share its ownership.
  static void export_stream(std::shared_ptr<TableStream> stream, ArrowArrayStream& out);

 private:
  void produce();

  execute::OpenDataset dataset_;
  Cut cut_;
  RunOptions run_;
  output::TableLayout layout_;
  std::vector<ColumnForm> forms_;
  output::Metadata metadata_;
  std::uint64_t rows_ = 0;
  /// The caller's RunOptions::cancel, and the flag that takes its place for the thread.
  const std::atomic<bool>* callers_cancel_;
  std::atomic<bool> is_stopping_ = false;
  std::exception_ptr failure_;

  /// Guards the three members below it.
  std::mutex mutex_;
  std::optional<TypedBatch> ready_;
  std::exception_ptr producers_failure_;
  bool is_done_ = false;
  std::condition_variable changed_;
  std::thread producer_;
};

}  // namespace skimdex::dataset
