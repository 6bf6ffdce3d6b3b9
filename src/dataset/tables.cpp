// The verbs that give columns in their own types.
#include <unistd.h>

#include <future>

#include "base/installed.h"
#include "base/library.h"
#include "dataset/access.h"
#include "dataset/table_stream.h"
#include "output/arrow_module.h"
#include "output/outputs.h"
#include "skim/computed_columns.h"
#include "skim/skim_history.h"
#include "tasks/parallel.h"
#include "tasks/task_queue.h"

namespace skimdex {
namespace {

/// Arrow's allocator takes the thread that loads it for the main one. Once that has ended, the allocator crashes in the
/// next thread that gets its id. So the library is loaded by a thread that never ends.
void* load_arrow() {
  std::packaged_task<void*()> loading(
      [] { return load_on_first_use(installed_file("lib/libskimdex_arrow.so").c_str()); });
  std::future<void*> library = loading.get_future();
  std::thread([task = std::move(loading)]() mutable {
    task();
    while (true) ::pause();
  }).detach();
  return library.get();
}

struct ArrowModule {
  void* library = load_arrow();
  SKIMDEX_LOADED(skimdex_, write_arrow_file);
};

std::uint64_t save_through_arrow(const execute::OpenDataset& dataset, const Cut& cut,
                                 const std::vector<std::string>& columns, const SaveOptions& options, bool is_parquet,
                                 const RunOptions& run) {
  const std::optional<output::Compression> compression = output::Compression::parse(options.compression);
  if (!options.format.empty()) fail(ErrorCode::kBadRequest, "only a ROOT file has a {}", options.format);
  if (compression && (compression->algorithm == "lzma" || (compression->algorithm == "zlib" && !is_parquet))) {
    fail(ErrorCode::kBadRequest, "{} has no {}; take zstd or lz4", is_parquet ? "Parquet" : "Arrow",
         compression->algorithm);
  }
  const output::Draft draft(options.output, options.force);
  const auto batches = std::make_shared<dataset::TableStream>(dataset, cut, columns, run);
  batches->start();
  static const ArrowModule kModule;
  ArrowArrayStream stream{};
  dataset::TableStream::export_stream(batches, stream);
  std::string error;
  kModule.write_arrow_file(stream, {draft.path(), is_parquet, compression, static_cast<int>(tasks::thread_count(run))},
                           error);
  batches->rethrow_failure();
  if (!error.empty()) fail(ErrorCode::kFailed, "cannot write {}: {}", options.output, error);
  draft.publish();
  return batches->rows();
}

/// The columns of a tree in many folders go into one tree, at the top of the file.
std::string name_of_table(const tag_index::Snapshot& snapshot) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  if (!is_tree_glob(manifest.settings.tree)) return manifest.settings.tree;
  return base_name(snapshot.events() == 0 ? manifest.settings.tree
                                          : model_tree(*snapshot.file(snapshot.file_at(0).first).tree).path);
}

std::uint64_t save_to_root(const execute::OpenDataset& dataset, const Cut& cut, const std::vector<std::string>& columns,
                           const SaveOptions& options, const RunOptions& run) {
  const std::optional<output::Compression> compression = output::Compression::parse(options.compression);
  const output::TableLayout layout = output::layout_of_columns(*dataset.snapshot, cut, columns, true);
  tasks::WriteTask task{.trees = {{.path = name_of_table(*dataset.snapshot)}}};
  task.trees[0].is_rntuple = output::asks_for_rntuple(options.format).value_or(false);
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset.for_cut(cut, run), run);
  executor->workers().warm_up(1);
  const output::Draft draft(options.output, options.force);
  task.trees[0].computed = skim::compute_columns(*executor, cut, layout, draft.folder() / "columns");
  const std::uint64_t rows = task.trees[0].computed.rows;
  const skim::ResultHistory history(dataset, cut, "select");
  task.folder = draft.folder();
  task.name = output::Draft::kName;
  task.objects = history.earlier_steps(*executor, draft.folder());
  task.is_reproducible = dataset.is_in_server;
  task.threads = tasks::thread_count(run);
  task.provenance = history.provenance();
  task.provenance.events = rows;
  task.provenance.step.branches = columns;
  if (compression) task.compression = compression->root_setting();
  tasks::run_task(executor->workers(), task, options.output);
  draft.publish();
  executor->finish();
  return rows;
}

}  // namespace

std::uint64_t Dataset::save(const Cut& cut, const std::vector<std::string>& columns, const SaveOptions& options,
                            const RunOptions& run) const {
  using output::FileFormat;
  const std::optional<FileFormat> format = output::format_by_extension(options.output);
  if (format != FileFormat::kRoot && format != FileFormat::kParquet && format != FileFormat::kArrow)
    fail(ErrorCode::kBadRequest, "columns are saved to .parquet, .arrow or .root, and not to '{}'", options.output);
  output::OutputGuard(*state_->snapshot).check(options.output, options.force);
  return format == FileFormat::kRoot
             ? save_to_root(*state_, cut, columns, options, run)
             : save_through_arrow(*state_, cut, columns, options, format == FileFormat::kParquet, run);
}

void Dataset::to_arrow(const Cut& cut, const std::vector<std::string>& columns, ArrowArrayStream& stream,
                       const RunOptions& run) const {
  dataset::TableStream::export_stream(std::make_shared<dataset::TableStream>(*state_, cut, columns, run), stream);
}

}  // namespace skimdex
