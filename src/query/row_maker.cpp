#include "query/row_maker.h"

#include "base/report.h"
#include "base/waiting.h"

namespace skimdex::query {
namespace {

/// Bounds a task's memory. It counts the compressed size of whole events, of which a few columns are a small part.
constexpr double kSourceBytesInTask = 16e6;
constexpr double kMaxRowsInTask = column_cache::kStripeRows;

std::uint64_t entries_in_task(const tag_index::FileRecord& file) {
  const double entry_bytes = static_cast<double>(file.source.stamp.size_bytes) / static_cast<double>(file.entries());
  return static_cast<std::uint64_t>(std::clamp(kSourceBytesInTask / entry_bytes, 1.0, kMaxRowsInTask));
}

}  // namespace

void ReadBatcher::add(Matches matches) {
  if (!group_.takes(matches)) flush();
  const std::uint64_t limit = entries_in_task(*matches.file);
  for (std::span<const std::uint32_t> rest = matches.rows; !rest.empty();) {
    matches.rows = rest.first(std::min(rest.size(), limit - group_.size()));
    rest = rest.subspan(matches.rows.size());
    group_.add(matches, entries_);
    if (group_.size() == limit) flush();
  }
}

void ReadBatcher::flush() {
  if (group_.size() == 0) return;
  const Matches first = std::exchange(group_, {}).first();
  tasks::ReadTask task = tasks_.make(*first.file, std::exchange(entries_, {}));
  task.inputs = inputs_of_(first.extent->schema);
  submit_(first, std::move(task));
}

RowMaker::RowMaker(const tag_index::Snapshot& snapshot, const std::vector<RowColumn>& columns,
                   tasks::WorkerPool& workers, BatchVisitor visitor, cache::Cache* cache)
    : snapshot_(snapshot),
      columns_(columns),
      run_(workers.run_options()),
      visitor_(std::move(visitor)),
      stripes_(snapshot, workers, cache, inputs_of()),
      waves_(snapshot, std::bind_front(&RowMaker::settle, this), StripeWaves::first_for_rows(workers.capacity())),
      reads_(cache, inputs_of(), std::bind_front(&RowMaker::submit, this)),
      queue_(workers) {
  for (const RowColumn& column : columns) names_.push_back(column.name);
}

const SchemaColumns& RowMaker::columns_in(std::uint32_t schema) {
  const auto [place, is_new] = by_schema_.try_emplace(schema);
  if (is_new) place->second = SchemaColumns::of(snapshot_, schema, columns_);
  return place->second;
}

StripeReader::InputsOf RowMaker::inputs_of() {
  return [this](std::uint32_t schema) { return columns_in(schema).inputs; };
}

ColumnEvaluator& RowMaker::evaluator_for(const tag_index::Extent& extent) {
  if (std::exchange(extent_, &extent) != &extent)
    evaluator_.emplace(columns_in(extent.schema), names_, snapshot_.segment(extent.segment));
  return *evaluator_;
}

void RowMaker::add(const Matches& matches) {
  const ScopedWaitCallback cancellable(run_);
  rows_ += matches.rows.size();
  if (!columns_in(matches.extent->schema).inputs.empty()) {
    if (stripes_.is_on()) return waves_.add(matches);
    waves_.flush();
    return reads_.add(matches);
  }
  waves_.flush();
  finish_reads();
  evaluator_for(*matches.extent).evaluate(matches, visitor_);
}

void RowMaker::settle(std::span<StripeEvents> wave) {
  stripes_.provide_for_rows(wave);
  for (const StripeEvents& stripe : wave) {
    if (!stripe.columns) {
      stripe.for_each(std::bind_front(&ReadBatcher::add, &reads_));
      continue;
    }
    throw_if_cancelled(run_);
    finish_reads();
    evaluator_for(*stripe.extent).evaluate(stripe, visitor_);
  }
}

void RowMaker::finish_reads() {
  reads_.flush();
  queue_.finish();
}

void RowMaker::submit(const Matches& first, const tasks::ReadTask& task) {
  queue_.submit(task, task.source.address, [this, first](tasks::Reply&& reply) {
    const auto& read = std::get<tasks::ReadReply>(reply);
    bytes_read_ += read.bytes_read;
    evaluator_for(*first.extent).evaluate(first, read, visitor_);
  });
}

std::uint64_t RowMaker::finish() {
  const ScopedWaitCallback cancellable(run_);
  waves_.flush();
  finish_reads();
  if (Rows::Data none{names_}; rows_ == 0) visitor_(none);
  return rows_;
}

}  // namespace skimdex::query
