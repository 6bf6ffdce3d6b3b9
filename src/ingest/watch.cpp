// Indexes files as jobs finish them. It polls, since inotify misses what other machines write to a shared file system.
#include <map>

#include "base/report.h"
#include "base/waiting.h"
#include "ingest/compact.h"
#include "ingest/identify.h"
#include "ingest/index_files.h"
#include "net/address.h"
#include "skimdex/description.h"
#include "sources/inputs.h"
#include "sources/sources.h"
#include "tag_index/compaction.h"

namespace skimdex {
namespace {

using Clock = std::chrono::steady_clock;

/// A file that stays unreadable and unchanged for this long has lost its writer, and counts as damaged.
constexpr std::chrono::minutes kUnreadableTimeout{10};

class Watcher {
 public:
  Watcher(std::shared_ptr<storage::Store> store, IndexOptions options, const WatchOptions& watching,
          const RunOptions& run)
      : store_(std::move(store)), options_(std::move(options)), watching_(watching), workers_(run) {
    const std::unique_ptr<const tag_index::Snapshot> snapshot = tag_index::latest_snapshot(store_);
    if (!snapshot) return;
    snapshot->for_each_file([&](std::uint64_t, const tag_index::FileRecord& file, EntryRange) {
      files_[file.source.address] = {file.source.stamp, {}, Stage::kIndexed};
    });
    has_tree_ = true;
    // Apply new tags now, without waiting for a file. Leave out the labels, which are only for the watched files.
    const Labels labels = std::exchange(options_.labels, {});
    index_now({});
    options_.labels = labels;
  }

  void poll(const std::vector<std::string>& inputs) {
    std::vector<tasks::IdentifyTask> stable;
    const std::vector<std::string> addresses = sources::expand_inputs(inputs, true).addresses;
    for (const std::string& address : addresses) {
      const std::optional<FileStamp> stamp = sources::find_stamp(address);
      if (!stamp) continue;
      const auto [known, is_new] = files_.try_emplace(address);
      File& file = known->second;
      if (is_new || file.stamp != *stamp) {
        file = {*stamp, Clock::now(), Stage::kChanged, file.was_reported};
      } else if (file.stage == Stage::kChanged) {
        stable.push_back({address});
      } else if (file.stage == Stage::kUnreadable && Clock::now() - file.since > kUnreadableTimeout) {
        file.stage = Stage::kReady;
      }
    }
    ingest::identify_each(workers_, stable,
                          [&](std::size_t i, const tasks::IdentifyReply& reply) { note(stable[i].address, reply); });
    std::vector<std::string> ready;
    std::ranges::copy_if(addresses, std::back_inserter(ready), [&](const std::string& address) {
      return files_.contains(address) && files_[address].stage == Stage::kReady;
    });
    if (has_tree_ && !ready.empty()) index_now(ready);
  }

 private:
  enum class Stage : std::uint8_t { kChanged, kUnreadable, kReady, kIndexed };

  struct File {
    FileStamp stamp;
    Clock::time_point since;
    Stage stage = Stage::kChanged;
    bool was_reported = false;
  };

  void note(const std::string& address, const tasks::IdentifyReply& reply) {
    File& file = files_[address];
    if (reply.failure.empty()) {
      if (reply.source.stamp == file.stamp) file.stage = Stage::kReady;
      has_tree_ |= reply.has_trees;
      return;
    }
    file.stage = Stage::kUnreadable;
    if (!std::exchange(file.was_reported, true))
      notify(workers_.run_options(), "waiting for {}: {}", address, reply.failure);
  }

  void index_now(const std::vector<std::string>& addresses) {
    const IndexReport report = ingest::index_files(store_, addresses, options_, workers_);
    // The dataset has stored the other options now. Do not repeat them, since another command may change them.
    options_ = {.labels = std::move(options_.labels)};
    for (const std::string& address : addresses) files_[address].stage = Stage::kIndexed;
    // Try a skipped remote file again later: its server may recover without any change to its stamp.
    for (const SkippedFile& skipped : report.skipped) {
      if (!net::is_on_server(skipped.address) || !files_.contains(skipped.address)) continue;
      files_[skipped.address].stage = Stage::kUnreadable;
      files_[skipped.address].since = Clock::now();
    }
    if (watching_.on_indexed) watching_.on_indexed(report);
    merge_small_segments();
  }

  void merge_small_segments() {
    const tag_index::Snapshot latest(store_);
    const EntryRange due = tag_index::files_due_for_merging(latest);
    if (due.begin < due.end) ingest::merge_segments(store_, latest, due, workers_.run_options());
  }

  std::shared_ptr<storage::Store> store_;
  IndexOptions options_;
  const WatchOptions& watching_;
  tasks::WorkerPool workers_;
  std::map<std::string, File> files_;
  /// Whether any file so far has a tree. A dataset cannot be created from files without one.
  bool has_tree_ = false;
};

}  // namespace

void watch(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options,
           const WatchOptions& watching, const RunOptions& run) {
  if (inputs.empty()) fail(ErrorCode::kBadRequest, "name the folders, or the quoted globs, to watch");
  if (std::ranges::any_of(options.friends,
                          [](const std::string& text) { return text.find('=') != std::string::npos; })) {
    fail(ErrorCode::kBadRequest, "friends in other files cannot be watched, since they may be closed later");
  }
  if (options.recover) fail(ErrorCode::kBadRequest, "--watch waits until each file is closed, and so recovers none");
  const ScopedWaitCallback cancellable(run);
  const std::shared_ptr<storage::Store> store = storage::open_store(dataset);
  ingest::require_dataset_path(dataset, inputs);
  if (std::ranges::all_of(inputs, is_root_file)) {
    notify(run, "warning: only files that exist are named, so no new one will be seen; put a glob in quotes");
  }
  Watcher watcher(store, options, watching, run);
  while (true) {
    watcher.poll(inputs);
    pause_for(watching.interval);
  }
}

}  // namespace skimdex
