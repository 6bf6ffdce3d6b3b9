#include "dataset/index_files.h"

#include <set>

#include "base/checksum.h"
#include "base/report.h"
#include "base/text.h"
#include "dataset/choose_settings.h"
#include "dataset/inputs.h"
#include "dataset/update.h"
#include "index/segment.h"
#include "skimdex/description.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;
using Addresses = std::span<const std::string>;
using Clock = std::chrono::steady_clock;

/// A task's last segment is short, so tasks are long. These bound what a crash or a kill loses.
constexpr std::size_t kMostFilesInTask = 2048;
constexpr std::uint64_t kMostBytesInTask = std::uint64_t{4} << 30;
constexpr std::chrono::seconds kCommitInterval{30};

std::uint64_t size_of_file(const std::string& address) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(address, error);
  return error ? 0 : size;
}

/// Tasks shrink towards the end, so that workers finish together.
std::vector<Addresses> divide(Addresses addresses, std::size_t workers) {
  // Opening a file costs about as much as reading this much of it.
  constexpr std::uint64_t kBytesToOpen = 100'000;
  std::vector<std::uint64_t> costs;
  std::uint64_t left = 0;
  for (const std::string& address : addresses) left += costs.emplace_back(kBytesToOpen + size_of_file(address));
  const std::uint64_t least = left / (16 * workers);
  std::vector<Addresses> tasks;
  for (std::size_t first = 0, end = 0; first < addresses.size(); first = end) {
    const std::uint64_t target = std::min(std::max(least, left / (2 * workers)), kMostBytesInTask);
    std::uint64_t cost = costs[end++];
    while (end < addresses.size() && end - first < kMostFilesInTask && cost + costs[end] / 2 <= target)
      cost += costs[end++];
    left -= cost;
    tasks.push_back(addresses.subspan(first, end - first));
  }
  return tasks;
}

/// Reads files into segments, and commits them in order.
class Reading {
 public:
  /// `base` is the version whose stored tags may be used.
  Reading(std::shared_ptr<Store> store, const Inventory& base, Update update, std::vector<std::string> addresses,
          WorkerPool& workers)
      : store_(std::move(store)),
        base_(base),
        update_(std::move(update)),
        addresses_(std::move(addresses)),
        workers_(workers) {
    for (const FileRecord& file : base.files) {
      if (file.tree) known_[file.source.address] = &file;
    }
  }

  IndexReport run() {
    read(divide(addresses_, workers_.capacity()), false);
    commit_so_far();
    for (const auto& [address, cause] : update_.failures) report_.skipped.push_back({address, cause});
    return report_;
  }

 private:
  [[nodiscard]] IndexTask task_for(Addresses files) const {
    IndexTask task{store_->address(), update_.settings, {files.begin(), files.end()}};
    for (const std::string& address : files) {
      const auto known = known_.find(address);
      if (known == known_.end()) continue;
      const std::string& schema = task.known.emplace_back(*known->second).schema;
      if (std::ranges::count(task.schemas, schema, &NamedSchema::digest) == 0) {
        task.schemas.push_back({schema, base_.schemas.at(schema)});
      }
    }
    return task;
  }

  void read(const std::vector<Addresses>& tasks, bool is_last_try) {
    TaskQueue queue(workers_);
    for (const Addresses files : tasks) {
      if (files.empty()) continue;
      const auto on_reply = [this, files](Reply&& reply) {
        report_.bytes_read += std::get<IndexReply>(reply).bytes_read;
        update_.add(std::get<IndexReply>(std::move(reply)));
        advance(files.size());
      };
      const auto on_loss = [this, files, is_last_try](std::uint64_t item, const std::string& cause) {
        if (is_last_try) {
          update_.failures[files[0]] = cause;
          return advance(1);
        }
        read({files.first(item)}, false);
        read({files.subspan(item, 1)}, true);
        read({files.subspan(item + 1)}, false);
      };
      queue.submit(task_for(files), store_->address(), on_reply, on_loss);
    }
    queue.finish();
  }

  void advance(std::size_t files) {
    done_ += files;
    report_progress(workers_.run_options(), "indexing", done_, addresses_.size());
    if (done_ < addresses_.size() && Clock::now() >= next_commit_) commit_so_far();
  }

  void commit_so_far() {
    const Clock::time_point start = Clock::now();
    Update::Outcome outcome;
    std::set<std::string> unused;
    report_.version = commit(store_, "index", [&](Inventory& inventory) {
      outcome = update_.apply(inventory);
      for (const std::string& address : Addresses(addresses_).subspan(done_)) {
        inventory.failures[address] = "`skimdex index` has not reached it yet";
      }
      for (const auto& [name, segment] : update_.segments) unused.insert(name);
      for (const FileRecord& file : inventory.files) {
        for (const Span& span : file.spans) unused.erase(span.segment);
      }
    });
    for (const std::string& name : unused) store_->remove(segment_path(name));
    for (const std::string& notice : outcome.notices) notify(workers_.run_options(), "{}", notice);
    report_.files_read += outcome.files_taken;
    update_.files.clear();
    update_.segments.clear();
    next_commit_ = Clock::now() + std::max<Clock::duration>(kCommitInterval, 20 * (Clock::now() - start));
  }

  std::shared_ptr<Store> store_;
  const Inventory& base_;
  std::map<std::string_view, const FileRecord*> known_;
  Update update_;
  std::vector<std::string> addresses_;
  WorkerPool& workers_;
  std::size_t done_ = 0;
  Clock::time_point next_commit_ = Clock::now() + kCommitInterval;
  IndexReport report_;
};

/// The files to read: those of the dataset that have changed, and inputs that it lacks.
std::vector<std::string> due_files(const Inventory& inventory, const Inputs& inputs, const Settings& settings,
                                   const RunOptions& run) {
  std::set<std::string> due(inputs.addresses.begin(), inputs.addresses.end());
  const std::uint64_t wanted = checksum(encode(settings));
  std::vector<std::string> gone;
  for (const FileRecord& file : inventory.files) {
    const std::string& address = file.source.address;
    if (address.empty()) continue;
    std::error_code ignored;
    if (file.settings == wanted && is_unchanged(file.source)) {
      due.erase(address);
    } else if (file.settings != wanted || fs::exists(address, ignored)) {
      due.insert(address);
    } else if (!due.contains(address)) {
      gone.push_back(address);
    }
  }
  if (!gone.empty() && due.empty()) {
    notify(run,
           "warning: indexed files are gone, and stay in the dataset until `skimdex relocate` or `skimdex remove`: {}",
           join_some(gone));
  }
  return {due.begin(), due.end()};
}

IndexReport index_once(const std::shared_ptr<Store>& store, const std::vector<std::string>& named,
                       const IndexOptions& options, WorkerPool& workers) {
  const RunOptions& run = workers.run_options();
  const std::unique_ptr<const Snapshot> base = latest_snapshot(store);
  const Inventory inventory = read_inventory(base.get());
  std::vector<std::string> wanted = named;
  if (named.empty()) {
    if (inventory.settings.tree.empty())
      fail(ErrorCode::kBadRequest, "{} holds no dataset yet; name the files to index", store->address());
    for (const auto& [address, cause] : inventory.failures) wanted.push_back(address);
  }
  const Inputs inputs = expand_inputs(wanted);
  if (!inputs.repeated.empty()) notify(run, "named more than once, and indexed once: {}", join_some(inputs.repeated));
  if (inventory.settings.tree.empty()) {
    if (inputs.addresses.empty())
      fail(ErrorCode::kBadRequest, "{}: {}", inputs.failures[0].address, inputs.failures[0].cause);
    workers.warm_up(inputs.addresses.size());
  }

  Update update{.old_settings = inventory.settings,
                .settings = choose_settings(inventory, options, inputs.addresses, workers)};
  std::vector<std::string> due = due_files(inventory, inputs, update.settings, run);
  for (const auto* tried : {&inputs.addresses, &inputs.patterns, &std::as_const(due)}) {
    update.tried.insert(update.tried.end(), tried->begin(), tried->end());
  }
  for (const FileRecord& file : inventory.files) {
    if (std::ranges::binary_search(due, file.source.address)) update.known.emplace(file.source.address, file.identity);
  }
  for (const Failure& failure : inputs.failures) update.failures[failure.address] = failure.cause;
  return Reading(store, inventory, std::move(update), std::move(due), workers).run();
}

}  // namespace

void require_place_for_dataset(const std::string& dataset, const std::vector<std::string>& inputs) {
  std::error_code error;
  std::string cause;
  if (is_root_file(dataset) || dataset.ends_with(".root")) {
    cause = "names a ROOT file";
  } else if (!fs::exists(dataset, error)) {
    if (!inputs.empty() && !has_wildcard(dataset) && !dataset.starts_with('@')) return;
    cause = "is no dataset yet";
  } else if (!fs::is_directory(dataset, error)) {
    cause = "is a file";
  } else if (!fs::is_empty(dataset, error) &&
             std::ranges::none_of(
                 std::array{"versions", "segments"},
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

IndexReport index_files(const std::shared_ptr<Store>& store, const std::vector<std::string>& inputs,
                        const IndexOptions& options, WorkerPool& workers) {
  while (true) {
    try {
      return index_once(store, inputs, options, workers);
    } catch (const SettingsChanged& change) {
      notify(workers.run_options(), "{}; starting again with those", change.what());
    }
  }
}

IndexReport index(const std::string& dataset, const std::vector<std::string>& inputs, const IndexOptions& options,
                  const RunOptions& run) {
  const std::shared_ptr<Store> store = open_store(dataset);
  require_place_for_dataset(dataset, inputs);
  WorkerPool workers(run);
  return index_files(store, inputs, options, workers);
}

}  // namespace skimdex
