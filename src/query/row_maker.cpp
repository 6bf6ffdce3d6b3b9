#include "query/row_maker.h"

#include "base/waiting.h"
#include "query/file_filter.h"

namespace skimdex::query {
namespace {

/// Bounds a task's memory. It counts the compressed size of whole events, of which a few columns are a small part.
constexpr double kSourceBytesInTask = 16e6;
constexpr double kMaxRowsInTask = 1 << 16;

std::uint64_t entries_in_task(const tag_index::FileRecord& file) {
  const double entry_bytes = static_cast<double>(file.source.stamp.size_bytes) / static_cast<double>(file.entries());
  return static_cast<std::uint64_t>(std::clamp(kSourceBytesInTask / entry_bytes, 1.0, kMaxRowsInTask));
}

}  // namespace

void ReadBatcher::add(const Matches& matches) {
  if (!group_.takes(matches)) flush();
  const std::uint64_t limit = entries_in_task(*matches.file);
  for (std::span<const std::uint32_t> rest = matches.rows; !rest.empty();) {
    Matches part = matches;
    part.rows = rest.first(std::min(rest.size(), limit - group_.size()));
    rest = rest.subspan(part.rows.size());
    group_.add(part, entries_);
    if (group_.size() == limit) flush();
  }
}

void ReadBatcher::flush() {
  if (group_.size() == 0) return;
  const Matches first = std::exchange(group_, {}).first();
  submit_(first, read_task_for(*first.file, std::exchange(entries_, {}), cache_));
}

RowMaker::RowMaker(const tag_index::Snapshot& snapshot, const std::vector<RowColumn>& columns,
                   tasks::WorkerPool& workers, BatchVisitor visitor, cache::Cache* cache)
    : snapshot_(snapshot),
      columns_(columns),
      run_(workers.run_options()),
      visitor_(std::move(visitor)),
      reads_(cache, std::bind_front(&RowMaker::submit, this)),
      queue_(workers) {
  for (const RowColumn& column : columns) names_.push_back(column.name);
}

const SchemaColumns& RowMaker::columns_in(const tag_index::Extent& extent) {
  const auto [place, is_new] = by_schema_.try_emplace(extent.schema);
  if (is_new) place->second = SchemaColumns::of(snapshot_, extent.schema, columns_);
  return place->second;
}

ColumnEvaluator& RowMaker::evaluator_for(const tag_index::Extent& extent) {
  if (std::exchange(extent_, &extent) != &extent)
    evaluator_.emplace(columns_in(extent), names_, snapshot_.segment(extent.segment));
  return *evaluator_;
}

void RowMaker::add(const Matches& matches) {
  const ScopedWaitCallback cancellable(run_);
  rows_ += matches.rows.size();
  if (!columns_in(*matches.extent).inputs.empty()) return reads_.add(matches);
  // Rows that are still being read come first.
  reads_.flush();
  queue_.finish();
  evaluator_for(*matches.extent).evaluate(matches, visitor_);
}

void RowMaker::submit(const Matches& first, tasks::ReadTask task) {
  task.inputs = columns_in(*first.extent).inputs;
  queue_.submit(task, task.source.address, [this, first](tasks::Reply&& reply) {
    const auto& read = std::get<tasks::ReadReply>(reply);
    bytes_read_ += read.bytes_read;
    evaluator_for(*first.extent).evaluate(first, read, visitor_);
  });
}

std::uint64_t RowMaker::finish() {
  const ScopedWaitCallback cancellable(run_);
  reads_.flush();
  queue_.finish();
  if (Rows::Data none{names_}; rows_ == 0) visitor_(none);
  return rows_;
}

}  // namespace skimdex::query
