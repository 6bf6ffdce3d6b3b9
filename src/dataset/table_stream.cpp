#include "dataset/table_stream.h"

#include <cerrno>

#include "base/waiting.h"
#include "query/scope.h"
#include "skim/skim_history.h"
#include "sources/provenance_texts.h"
#include "tasks/task_queue.h"

namespace skimdex::dataset {
namespace {

constexpr std::chrono::milliseconds kStreamPollInterval{50};

output::Metadata metadata_of(const execute::OpenDataset& dataset, const Cut& cut,
                             const std::vector<std::string>& columns, const RunOptions& run) {
  const skim::ResultHistory history(dataset, cut, "select");
  tag_index::NewProvenance provenance = history.provenance();
  provenance.step.branches = columns;
  output::Metadata metadata;
  const std::vector<std::uint64_t> files = query::Scope(*dataset.snapshot, cut).files();
  if (std::ranges::any_of(files,
                          [&](std::uint64_t file) { return dataset.snapshot->file(file).lineage.has_value(); })) {
    const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, run);
    const ScratchFolder stubs(std::filesystem::temp_directory_path());
    const tasks::StepsTask task{history.earlier_steps(*executor, stubs.path())};
    metadata = std::get<tasks::StepsReply>(tasks::run_task(executor->workers(), task, dataset.name)).texts;
  }
  for (auto& text : sources::provenance_texts(provenance)) metadata.insert(std::move(text));
  metadata["skimdex/samples"] = sources::samples_text(dataset.snapshot->samples());
  return metadata;
}

/// What an ArrowArrayStream points to.
struct ExportedStream {
  static ExportedStream& of(ArrowArrayStream* self) { return *static_cast<ExportedStream*>(self->private_data); }

  /// Runs `work`, and returns its outcome as the C interface wants it.
  template <typename Work>
  int attempt(const Work& work) noexcept {
    try {
      work();
      return 0;
    } catch (const std::exception& thrown) {
      error = thrown.what();
      return EIO;
    }
  }

  std::shared_ptr<TableStream> stream;
  std::string error;
};

}  // namespace

TableStream::TableStream(execute::OpenDataset dataset, Cut cut, const std::vector<std::string>& columns, RunOptions run)
    : dataset_(std::move(dataset)),
      cut_(std::move(cut)),
      run_(std::move(run)),
      layout_(output::layout_of_columns(*dataset_.snapshot, cut_, columns, false)),
      forms_(layout_.forms()),
      metadata_(metadata_of(dataset_, cut_, columns, run_)),
      callers_cancel_(std::exchange(run_.cancel, &is_stopping_)) {}

TableStream::~TableStream() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    changed_.notify_all();
  }
  if (producer_.joinable()) producer_.join();
}

void TableStream::produce() {
  std::exception_ptr failure;
  try {
    const ScopedWaitCallback cancellable(run_);
    const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset_.for_cut(cut_, run_), run_);
    executor->for_each_batch(cut_, layout_, [&](TypedBatch&& batch) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return !ready_ || is_stopping_; });
      if (is_stopping_) fail(ErrorCode::kCancelled, "interrupted");
      ready_ = std::move(batch);
      changed_.notify_all();
    });
    executor->finish();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  producers_failure_ = failure;
  is_done_ = true;
  changed_.notify_all();
}

void TableStream::start() {
  if (!producer_.joinable()) producer_ = std::thread([this] { produce(); });
}

bool TableStream::next(ArrowArray& array) try {
  rethrow_failure();
  start();
  std::unique_lock lock(mutex_);
  do {
    if (callers_cancel_ != nullptr && *callers_cancel_) fail(ErrorCode::kCancelled, "interrupted");
    run_wait_callbacks();
  } while (!changed_.wait_for(lock, kStreamPollInterval, [&] { return ready_ || is_done_; }));
  if (!ready_ && producers_failure_) std::rethrow_exception(producers_failure_);
  if (!ready_) return false;
  TypedBatch batch = std::move(*ready_);
  ready_.reset();
  changed_.notify_all();
  lock.unlock();
  rows_ += batch.rows;
  output::export_batch(forms_, std::move(batch), array);
  return true;
} catch (const std::exception&) {
  failure_ = std::current_exception();
  throw;
}

void TableStream::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void TableStream::export_stream(std::shared_ptr<TableStream> stream, ArrowArrayStream& out) {
  out.private_data = new ExportedStream{std::move(stream)};
  out.get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    ExportedStream& own = ExportedStream::of(self);
    return own.attempt([&] { own.stream->export_schema(*schema); });
  };
  out.get_next = [](ArrowArrayStream* self, ArrowArray* array) {
    ExportedStream& own = ExportedStream::of(self);
    return own.attempt([&] {
      if (!own.stream->next(*array)) array->release = nullptr;
    });
  };
  out.get_last_error = [](ArrowArrayStream* self) { return ExportedStream::of(self).error.c_str(); };
  out.release = [](ArrowArrayStream* self) {
    delete &ExportedStream::of(self);
    self->release = nullptr;
  };
}

}  // namespace skimdex::dataset
