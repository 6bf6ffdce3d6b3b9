// Writes a skim as several files, so that it can be large, can be resumed, and can be written by a cluster.
#include "base/checksum.h"
#include "base/report.h"
#include "dataset/access.h"
#include "execute/dask_executor.h"
#include "expr/binder.h"
#include "query/lumi_mask.h"
#include "query/scope.h"
#include "skim/duplicate_filter.h"
#include "skim/part_batch.h"

namespace skimdex {
namespace {

/// These bound a batch's memory, which holds its files' records, and up to a bit for each of their events.
constexpr std::uint64_t kMaxFilesInBatch = 1 << 13;
constexpr std::uint64_t kMaxEventsInBatch = std::uint64_t{1} << 31;
constexpr std::uint64_t kBatchesForEachWorker = 2;

/// The digest stays the same when the dataset is compacted, moved, or given more tags.
std::string digest_of_request(const tag_index::Snapshot& snapshot, const Cut& cut, const SkimOptions& options,
                              const SplitOptions& split, const std::deque<skim::SkimPlan>& plans) {
  std::string computed;
  for (const skim::SkimPlan& plan : plans) {
    for (const query::RowColumn& column : query::part_columns(snapshot, plan.computed_parts()))
      computed += expr::meaning_of(column.expr);
  }
  if (!options.best.empty()) computed += expr::meaning_of(expr::compile(options.best, snapshot.catalog()));
  std::string all = encode(tag_index::term_digests(expr::compile_cut(cut.text, snapshot.catalog())));
  all += encode(options.branches) + encode(options.unique) + encode(split.most_bytes) + encode(split.labels);
  all += encode(snapshot.manifest().settings.tree) + encode(snapshot.manifest().settings.ids);
  all += encode(snapshot.manifest().settings.are_ids_named);
  all += encode(options.format) + encode(options.compression) + encode(options.carry);
  all += snapshot.manifest().settings.joins_digest() + computed;
  all += (cut.mask ? to_json(*cut.mask) : "") + encode(cut.masks_only_data) + encode(cut.labels);
  snapshot.for_each_file([&](std::uint64_t number, const tag_index::FileRecord& file, EntryRange) {
    all = digest(all) + encode(number);
    file.for_each_source(
        [&](const SourceRef& source) { all += source.identity + source.content + encode(source.stamp); });
    for (const tag_index::Friend& other : file.additions.friends) all += encode(other.name) + encode(other.tree);
    all += encode(file.additions.plugins) + encode(file.labels()) + encode(file.side_trees) + encode(file.objects);
  });
  return digest(all);
}

/// Returns the shares of a new job's batches. `workers` is 0 without a cluster.
std::vector<query::DatasetShare> plan_batches(const tag_index::Snapshot& snapshot, const query::DatasetShare& share,
                                              const SplitOptions& split, std::size_t groups, std::uint64_t workers) {
  if (!split.labels.empty()) return {groups, share};
  // Each batch ends with a small part, so one command alone writes parts of limited size as one batch.
  if (split.most_bytes > 0 && workers == 0) return {share};
  std::uint64_t count = kBatchesForEachWorker * workers;
  if (split.most_bytes > 0) count = std::min(count, snapshot.source_bytes() / split.most_bytes);
  return query::divide_share(snapshot, share,
                             std::max({count, (share.files.end - share.files.begin) / kMaxFilesInBatch + 1,
                                       (share.events.end - share.events.begin) / kMaxEventsInBatch + 1}));
}

/// Has the batches of a job written, by the cluster if its workers can reach the folder, and adds up their answers.
class BatchWriter {
 public:
  BatchWriter(execute::Executor& executor, const skim::PartsClaim& claim, std::string folder)
      : executor_(executor), folder_(std::move(folder)), batches_(claim.batches().size()) {
    execute::DaskExecutor* cluster = executor.cluster();
    // A server's outputs must have the same bytes, with or without a cluster.
    if (cluster == nullptr || executor.dataset().is_in_server) return;
    if (!claim.job().drafts() || cluster->shares_folder(*claim.job().drafts())) {
      queue_.emplace(executor, cluster->plan_for({}), /*uses_cache=*/false);
    } else {
      notify(executor.options(), "Dask's workers cannot write to {}, so all events pass through this command", folder_);
    }
  }

  /// `plan` is that of the batch, and must last until finish().
  void write(const skim::PartBatch& batch, skim::SkimPlan& plan) {
    if (!queue_) return take(skim::write_batch(batch, plan, executor_));
    queue_->submit(batch, {batch.share.events.begin}, [this, &plan](skim::PartBatch::Answer answer) {
      plan.add_findings(answer.findings);
      take(std::move(answer));
      report_progress(executor_.options(), "writing", ++batches_done_, batches_);
    });
  }

  SplitReport finish() {
    if (queue_) queue_->finish();
    return std::move(report_);
  }

 private:
  void take(skim::PartBatch::Answer answer) {
    for (const std::string& name : answer.parts) report_.parts.push_back(std::filesystem::path(folder_) / name);
    report_.parts_found += answer.parts_found;
    for (const auto count :
         {&SkimReport::events, &SkimReport::events_from_cache, &SkimReport::bytes_read, &SkimReport::bytes_written})
      report_.total.*count += answer.total.*count;
    for (std::string& notice : answer.notices) {
      if (const auto [kept, is_new] = notices_.insert(std::move(notice)); is_new)
        notify(executor_.options(), "{}", *kept);
    }
  }

  execute::Executor& executor_;
  std::string folder_;
  std::uint64_t batches_;
  std::uint64_t batches_done_ = 0;
  std::set<std::string> notices_;
  SplitReport report_;
  std::optional<execute::DaskQueue> queue_;
};

}  // namespace

SplitReport Dataset::skim_in_parts(const Cut& cut, const SkimOptions& options, const SplitOptions& split,
                                   const RunOptions& run) const {
  if (!split.labels.empty() && split.most_bytes > 0)
    fail(ErrorCode::kBadRequest, "split by labels or by size, and not by both");
  const execute::OpenDataset dataset = skim::dataset_for_skim(state_->for_cut(cut, run), options, run);
  const std::unique_ptr<execute::Executor> executor = execute::Executor::of(dataset, run);
  executor->accept_versions();
  const tag_index::Snapshot& snapshot = executor->snapshot();
  const query::DatasetShare share = query::share_of_shard(snapshot, cut.shard);

  // Without labels there is one group, of all files. All batches of a group start as its model.
  std::vector<skim::PartBatch> models;
  std::deque<skim::SkimPlan> plans;
  const query::Grouping grouping(snapshot, cut, split.labels);
  for (const Labels& group : grouping.groups()) {
    skim::PartBatch& model = models.emplace_back();
    if (!split.labels.empty()) model.only_part = query::group_name(group, split.labels) + ".root";
    model.max_bytes = split.most_bytes;
    model.cut = query::within(cut, group);
    model.options = options;
    model.census = skim::SourceCensus::of(snapshot, model.cut);
    model.selection.step = skim::skim_step(executor->dataset(), model.cut, options);
    // A change of a file that gives the outputs their form should not show as a fault of that form.
    for (const skim::SourceKind& kind : model.census.kinds) skim::require_unchanged(*executor, {&kind.first, 1}, share);
    plans.emplace_back(*executor, model.census, options, options.output, model.purpose());
  }
  // Report invalid cuts and masks before the folder is made.
  executor->require_valid(cut);
  std::optional<skim::DuplicateFilter> filter;
  if (options.unique) filter.emplace(*executor, cut, options.best);

  skim::PartsRecord wanted{digest_of_request(snapshot, cut, options, split, plans)};
  wanted.dataset = version() == 0 ? state_->name : fmt::format("{}@{}", state_->name, version());
  const bool has_cluster = executor->cluster() != nullptr && !dataset.is_in_server;
  wanted.batches =
      plan_batches(snapshot, share, split, models.size(), has_cluster ? executor->workers().capacity() : 0);
  const skim::PartsClaim claim(options.output, cut.shard, options.force, std::move(wanted), snapshot);

  BatchWriter writer(*executor, claim, options.output);
  const std::string prefix = claim.job().prefix();
  for (std::uint64_t number = 0; number < claim.batches().size(); ++number) {
    const std::size_t group = split.labels.empty() ? 0 : number;
    skim::PartBatch batch = models.at(group);
    batch.job = claim.job();
    batch.number = number;
    batch.share = claim.batches()[number];
    if (!batch.only_part.empty()) batch.only_part.insert(0, prefix);
    batch.stem = claim.batches().size() == 1 ? prefix + "part" : fmt::format("{}part{:06}-", prefix, number);
    if (filter) {
      batch.dropped = filter->dropped_in(batch.share.events);
      batch.selection.overcounted_files = filter->overcounted_files();
    }
    writer.write(batch, plans[group]);
  }
  SplitReport report = writer.finish();
  claim.finish();

  for (std::size_t i = 0; i < plans.size(); ++i) {
    plans[i].notify_changes({split.labels.empty() ? options.output : report.parts.at(i)});
    if (!split.labels.empty() || split.most_bytes > 0) plans[i].notify_versions();
  }
  report.total.bytes_read += executor->bytes_read();
  if (filter) report.total.duplicates_dropped = filter->report_dropped(share.events, run);
  executor->finish();
  return report;
}

}  // namespace skimdex
