#include "ingest/index_files.h"

#include <set>

#include "base/report.h"
#include "base/text.h"
#include "base/waiting.h"
#include "ingest/duplicate_files.h"
#include "ingest/index_plan.h"
#include "ingest/index_tasks.h"
#include "ingest/join_matcher.h"
#include "ingest/survey.h"
#include "net/address.h"
#include "skimdex/description.h"
#include "sources/sources.h"
#include "tag_index/segment.h"
#include "tasks/parallel.h"

namespace skimdex::ingest {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kCommitInterval{30};
/// On a Dask cluster, a run commits only once, unless it lasts so long that pruning could delete its first segments.
constexpr std::chrono::hours kCommitIntervalOnCluster{1};
constexpr std::size_t kMaxFilesInTrial = 16;
constexpr std::uint64_t kBytesInTrial = 500'000'000;

/// Reads files into segments, and commits them in order.
class IndexRun {
 public:
  /// `base` is the version whose stored tags may be used.
  IndexRun(std::shared_ptr<storage::Store> store, const tag_index::Inventory& base, IndexPlan plan,
           tasks::WorkerPool& workers, IndexUse use)
      : store_(std::move(store)),
        base_(base),
        update_(std::move(plan.update)),
        addresses_(std::move(plan.to_read)),
        pairing_(std::move(plan.pairing)),
        workers_(workers),
        use_(use),
        recovers_(plan.recovers) {}

  IndexReport run() {
    if (!update_.settings.joins.empty() && !addresses_.empty())
      matcher_.emplace(store_->address(), update_.settings, addresses_, workers_);
    try {
      run_index_tasks(
          addresses_, workers_, store_->address(),
          [this](Addresses files, bool /*is_last_try*/) { return task_for(files); },
          std::bind_front(&IndexRun::take, this));
    } catch (const Error& error) {
      // Commit what is done, so that the same command can resume here with new credentials.
      if (error.code() == ErrorCode::kDenied && !update_.files.empty()) commit_so_far();
      throw;
    }
    commit_so_far();
    for (const auto& [address, cause] : update_.failures) report_.skipped.push_back({address, cause});
    return report_;
  }

 private:
  [[nodiscard]] Clock::duration commit_interval() const {
    return workers_.has_dask_cluster() ? kCommitIntervalOnCluster : kCommitInterval;
  }

  /// Throws if a Dask worker's segment is not visible here, which means that it wrote to a disk of its own.
  void require_shared_store(const tasks::IndexReply& reply) {
    if (!workers_.has_dask_cluster() || !store_->is_local() || reply.segments.empty()) return;
    if (store_->describe(tag_index::segment_path(reply.segments[0].name))) return;
    fail(ErrorCode::kFailed, "a Dask worker does not see {}; put it on a shared file system, or at s3://",
         store_->address());
  }

  [[nodiscard]] tasks::IndexTask task_for(Addresses files) const {
    tasks::IndexTask task{store_->address(), update_.settings, {files.begin(), files.end()}};
    task.records_checksums = use_ == IndexUse::kPersistent;
    task.recovers = recovers_;
    if (matcher_) task.matches = matcher_->matches_of(files);
    for (const std::string& address : files) {
      task.friends.push_back(pairing_.of(address));
      const std::optional<std::uint64_t> number = base_.find(address);
      tag_index::FileRecord known = number ? base_.file(*number) : tag_index::FileRecord();
      if (!known.tree) continue;
      const std::string& schema = task.known.emplace_back(std::move(known)).schema;
      if (std::ranges::count(task.schemas, schema, &tasks::NamedSchema::digest) == 0) {
        task.schemas.push_back({schema, base_.schemas.at(schema)});
      }
    }
    return task;
  }

  void take(tasks::IndexReply&& reply, std::size_t files) {
    require_shared_store(reply);
    report_.bytes_read += reply.bytes_read;
    update_.add(std::move(reply));
    advance(files);
  }

  void advance(std::size_t files) {
    done_ += files;
    report_progress(workers_.run_options(), "indexing", done_, addresses_.size());
    if (done_ < addresses_.size() && Clock::now() >= next_commit_) commit_so_far();
  }

  void commit_so_far() {
    if (!update_.files.empty())
      checksum_possible_duplicates(update_, tag_index::Inventory(tag_index::latest_snapshot(store_).get()), workers_);
    const Clock::time_point start = Clock::now();
    IndexUpdate::Outcome outcome;
    std::set<std::string> unused;
    report_.version = tag_index::commit(store_, "index", [&](tag_index::Inventory& inventory) {
      outcome = update_.apply(inventory);
      for (const std::string& address : Addresses(addresses_).subspan(done_)) {
        update_.note_failure(inventory, address, "`skimdex index` has not reached it yet");
      }
      for (const auto& [name, segment] : update_.segments) unused.insert(name);
      for (const auto& [number, file] : inventory.changed_files()) {
        for (const tag_index::Span& span : file.spans) unused.erase(span.segment);
      }
    });
    for (const std::string& name : unused) store_->remove(tag_index::segment_path(name));
    for (const std::string& notice : outcome.notices) notify(workers_.run_options(), "{}", notice);
    report_.files_read += outcome.files_added;
    update_.files.clear();
    update_.segments.clear();
    next_commit_ = Clock::now() + std::max<Clock::duration>(commit_interval(), 20 * (Clock::now() - start));
  }

  std::shared_ptr<storage::Store> store_;
  const tag_index::Inventory& base_;
  IndexUpdate update_;
  std::vector<std::string> addresses_;
  FriendPairing pairing_;
  tasks::WorkerPool& workers_;
  IndexUse use_;
  bool recovers_;
  std::optional<JoinMatcher> matcher_;
  std::size_t done_ = 0;
  Clock::time_point next_commit_ = Clock::now() + commit_interval();
  IndexReport report_;
};

std::vector<std::string> files_for_trial(Addresses to_read) {
  std::vector<std::string> files;
  std::uint64_t bytes = 0;
  for (const std::string& address : evenly_spaced(to_read, kMaxFilesInTrial)) {
    if (bytes >= kBytesInTrial) break;
    bytes += sources::find_stamp(files.emplace_back(address)).value_or(FileStamp()).size_bytes;
  }
  return files;
}

}  // namespace

void require_dataset_path(const std::string& dataset, const std::vector<std::string>& inputs) {
  std::error_code error;
  std::string cause;
  if (is_root_file(dataset) || dataset.ends_with(".root")) {
    cause = "names a ROOT file";
  } else if (net::is_s3(dataset) && !sources::has_wildcard(dataset)) {
    if (!inputs.empty() || tag_index::latest_version(*storage::open_store(dataset)) > 0) return;
    cause = "is no dataset yet";
  } else if (!fs::exists(dataset, error)) {
    if (!inputs.empty() && !sources::has_wildcard(dataset) && !dataset.starts_with('@')) return;
    cause = "is no dataset yet";
  } else if (!fs::is_directory(dataset, error)) {
    cause = "is a file";
  } else if (!fs::is_empty(dataset, error) &&
             std::ranges::none_of(
                 std::array{"versions", "segments", "checksums"},
                 [&](const char* part) { return fs::is_directory(fs::path(dataset) / part, error); }) &&
             !(fs::is_directory(fs::path(dataset) / "files", error) && dataset.ends_with(".skx"))) {
    cause = "is a folder with other things in it";
  } else {
    return;
  }
  std::string line = "skimdex index NAME.skx " + shell_quoted(dataset);
  for (std::size_t i = 0; i < inputs.size() && i < 3; ++i) line += " " + shell_quoted(inputs[i]);
  fail(ErrorCode::kBadRequest, "{} {}. The dataset to write comes first, and then the files:\n  {}{}", dataset, cause,
       line, inputs.size() > 3 ? " ..." : "");
}

IndexReport index_files(const std::shared_ptr<storage::Store>& store, const std::vector<std::string>& inputs,
                        const IndexOptions& options, tasks::WorkerPool& workers) {
  constexpr IndexUse kUse = IndexUse::kPersistent;
  store->require_writable();
  while (true) {
    try {
      const std::unique_ptr<const tag_index::Snapshot> base = tag_index::latest_snapshot(store);
      const tag_index::Inventory inventory(base.get());
      IndexPlan plan = plan_index(store->address(), kUse, inventory, inputs, options, workers);
      if (plan.update.settings.joins.empty() || !workers.has_dask_cluster())
        return IndexRun(store, inventory, std::move(plan), workers, kUse).run();
      notify(workers.run_options(), "a dataset with joins is indexed on this machine, and not on the cluster");
      RunOptions here = workers.run_options();
      here.scheduler.clear();
      tasks::WorkerPool own_workers(here);
      return IndexRun(store, inventory, std::move(plan), own_workers, kUse).run();
    } catch (const SettingsChanged& change) {
      notify(workers.run_options(), "{}; starting again with those", change.what());
    }
  }
}

IndexTrial try_index(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options,
                     const RunOptions& run, const std::string& folder) {
  require_dataset_path(dataset, inputs);
  RunOptions here = run;
  here.scheduler.clear();
  tasks::WorkerPool workers(here);
  const std::unique_ptr<const tag_index::Snapshot> base = tag_index::latest_snapshot(storage::open_store(dataset));
  const tag_index::Inventory inventory(base.get());
  IndexPlan plan = plan_index(dataset, IndexUse::kTemporary, inventory, inputs, options, workers);
  IndexTrial trial{.files = plan.to_read.size()};
  if (trial.files == 0) return trial;
  for (const std::uint64_t size : sizes_of_files(plan.to_read, run)) trial.bytes += size;

  plan.to_read = files_for_trial(plan.to_read);
  plan.update.old_settings = {};
  plan.update.known.clear();
  // The checksums of joined files lie in the real dataset.
  for (tag_index::Join& join : plan.update.settings.joins) {
    for (tag_index::JoinedFile& file : join.files) file.source.checksums = {};
  }
  const tag_index::Inventory empty;
  trial.skipped =
      IndexRun(storage::open_store(folder), empty, std::move(plan), workers, IndexUse::kTemporary).run().skipped;
  return trial;
}

}  // namespace skimdex::ingest

namespace skimdex {

IndexReport index(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options,
                  const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  const std::shared_ptr<storage::Store> store = storage::open_store(dataset);
  ingest::require_dataset_path(dataset, inputs);
  tasks::WorkerPool workers(run);
  return ingest::index_files(store, inputs, options, workers);
}

}  // namespace skimdex
