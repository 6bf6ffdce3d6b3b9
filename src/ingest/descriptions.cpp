#include "ingest/descriptions.h"

#include "base/report.h"
#include "column_cache/keys.h"
#include "ingest/duplicate_files.h"
#include "ingest/index_plan.h"
#include "ingest/index_tasks.h"
#include "ingest/profiles.h"
#include "tasks/parallel.h"
#include "tasks/remembered_replies.h"

namespace skimdex::ingest {
namespace {

/// So many files are surveyed while they are open. `info` on one of them, or a glob that starts with it, then needs no
/// worker either. The surveys of more would crowd out the descriptions.
constexpr std::size_t kMaxFilesSurveyed = 256;

/// What the cache keeps of files that are read with one set of settings. Files share their schemas.
class Descriptions {
 public:
  Descriptions(cache::Cache& cache, IndexUpdate& update, bool recovers)
      : cache_(cache), update_(update), question_(encode(update.settings.indexing_checksum()) + encode(recovers)) {}

  /// Adds the files that the cache knows to the update, and returns the others.
  std::vector<std::string> recall(Addresses addresses, const RunOptions& run) {
    std::vector<std::optional<LocalStatus>> statuses(addresses.size());
    const auto address_of = [&](std::size_t i) -> const std::string& { return addresses[i]; };
    const auto look = [&](std::size_t i) { statuses[i] = column_cache::settled_status(addresses[i]); };
    if (cache_.limit_bytes() > 0) tasks::for_each_source(addresses.size(), address_of, run, look);
    std::vector<std::string> unknown;
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      throw_if_cancelled(run);
      if (statuses[i] && recall(addresses[i], *statuses[i])) continue;
      unknown.push_back(addresses[i]);
      if (statuses[i]) settled_.emplace(addresses[i], *statuses[i]);
    }
    return unknown;
  }

  /// `surveys` are those that the reply's task had.
  void keep(const tasks::IndexReply& reply, std::span<const tasks::SurveyTask> surveys) {
    for (const tasks::NamedSchema& named : reply.schemas)
      cache_.store_description(schema_key(named.digest), encode(named.schema));
    for (const tag_index::FileRecord& file : reply.files) {
      if (const LocalStatus* status = settled_status_of(file))
        cache_.store_description(column_cache::description_key(file.source.address, *status, question_), encode(file));
    }
    for (const tasks::AnsweredSurvey& answered : reply.surveys) {
      const tag_index::FileRecord& file = reply.files.at(answered.file);
      tasks::SurveyTask task = surveys[answered.survey];
      task.address = file.source.address;
      if (const LocalStatus* status = settled_status_of(file))
        tasks::store_reply(cache_, tasks::reply_key(task, *status), answered.reply);
    }
  }

 private:
  static std::string schema_key(const std::string& digest) { return column_cache::description_key("", {}, digest); }

  bool recall(const std::string& address, const LocalStatus& status) {
    const auto stored = cache_.find_description(column_cache::description_key(address, status, question_));
    if (!stored) return false;
    auto file = decode<tag_index::FileRecord>(bytes_of(*stored));
    if (file.tree && !update_.schemas.contains(file.schema)) {
      const auto schema = cache_.find_description(schema_key(file.schema));
      if (!schema) return false;
      update_.schemas.emplace(file.schema, decode<tag_index::Schema>(bytes_of(*schema)));
    }
    update_.files.push_back(std::move(file));
    return true;
  }

  /// Returns null unless the worker has found the file as it was before.
  [[nodiscard]] const LocalStatus* settled_status_of(const tag_index::FileRecord& file) const {
    const auto before = settled_.find(file.source.address);
    return before != settled_.end() && before->second.stamp == file.source.stamp &&
                   before->second.inode_mark == file.source.inode_mark
               ? &before->second
               : nullptr;
  }

  cache::Cache& cache_;
  IndexUpdate& update_;
  std::string question_;
  std::map<std::string, LocalStatus> settled_;
};

/// Returns the surveys that finding the tree and `info` would ask for.
std::vector<tasks::SurveyTask> usual_surveys(const IndexOptions& options, tasks::WorkerPool& workers) {
  return {
      {"", options.tree, false, load_profiles(options.profile, workers), !options.profile.empty(), {}, options.recover},
      {.tree = options.tree, .all_trees = true, .recovers = options.recover}};
}

}  // namespace

tag_index::Inventory describe_files(const std::string& input, const IndexOptions& options, tasks::WorkerPool& workers,
                                    cache::Cache& cache) {
  const RunOptions& run = workers.run_options();
  workers.remember_replies(cache);
  tag_index::Inventory inventory;
  IndexPlan plan = plan_index(input, IndexUse::kTemporary, inventory, {input}, options, workers);
  IndexUpdate& update = plan.update;
  Descriptions descriptions(cache, update, options.recover);
  const std::vector<std::string> unknown = descriptions.recall(plan.to_read, run);
  const std::vector<tasks::SurveyTask> surveys =
      unknown.empty() || cache.limit_bytes() == 0 ? std::vector<tasks::SurveyTask>() : usual_surveys(options, workers);
  const auto make = [&](Addresses files, bool is_last_try) {
    // Nothing is written, so any folder can stand for the dataset.
    tasks::IndexTask task{".", update.settings, {files.begin(), files.end()}};
    task.friends.resize(files.size());
    task.records_checksums = false;
    task.only_describes = true;
    task.recovers = options.recover;
    if (!is_last_try && files.data() + files.size() <= unknown.data() + std::min(unknown.size(), kMaxFilesSurveyed))
      task.surveys = surveys;
    return task;
  };
  std::size_t done = 0;
  run_index_tasks(unknown, workers, input, make, [&](tasks::IndexReply&& reply, std::size_t files) {
    descriptions.keep(reply, surveys);
    update.add(std::move(reply));
    report_progress(run, "opening", done += files, unknown.size());
  });
  std::ranges::sort(update.files, {},
                    [](const tag_index::FileRecord& file) -> const std::string& { return file.source.address; });
  checksum_possible_duplicates(update, inventory, workers);
  for (const std::string& notice : update.apply(inventory).notices) notify(run, "{}", notice);
  cache.flush();
  return inventory;
}

}  // namespace skimdex::ingest
