// Writes a skim as several files, so that it can be large and can be resumed.
#include "base/checksum.h"
#include "base/report.h"
#include "base/text.h"
#include "dataset/access.h"
#include "expr/binder.h"
#include "query/lumi_mask.h"
#include "query/scope.h"
#include "skim/duplicate_filter.h"
#include "skim/parts_folder.h"
#include "skim/skim_sources.h"
#include "skim/skim_writer.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

/// A part's size is known only once it is written. Parts aim at this fraction of the limit.
constexpr double kTargetFill = 0.9;
/// A part below this fraction is written again with more events, up to kMaxTriesToGrow times.
constexpr double kMinFill = 0.6;
constexpr int kMaxTriesToGrow = 3;
/// Bounds the parts that are written at once, which are what a kill loses.
constexpr std::size_t kPartsForEachWorker = 2;
constexpr std::size_t kMaxBytesOfStem = 100;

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
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    const tag_index::FileRecord& file = snapshot.file(number);
    file.for_each_source(
        [&](const SourceRef& source) { all += source.identity + source.content + encode(source.stamp); });
    for (const tag_index::Friend& other : file.additions.friends) all += encode(other.name) + encode(other.tree);
    all += encode(file.additions.plugins) + encode(file.labels()) + encode(file.side_trees) + encode(file.objects);
  }
  return digest(all);
}

class PartWriter {
 public:
  PartWriter(execute::Executor& executor, skim::SkimPlan& plan, const query::EventSet& chosen,
             const skim::SelectionRecord& selection, const query::DatasetShare& share, skim::PartsFolder& folder,
             SplitReport& report)
      : executor_(executor),
        plan_(plan),
        chosen_(chosen),
        selection_(selection),
        share_(share),
        folder_(folder),
        starts_(query::file_starts(executor.snapshot())),
        batch_(kPartsForEachWorker * executor.workers().capacity()),
        report_(report) {}

  void write_by_file() {
    if (folder_.parts().empty()) folder_.list(parts_by_file());
    write_missing(folder_.parts());
  }

  void write_by_size(std::uint64_t max_bytes) {
    write_missing(folder_.parts());
    write_further(max_bytes);
  }

  /// Writes those of `parts` that do not exist yet. The folder must already list them.
  void write_missing(std::span<const skim::OutputPart> parts) {
    std::vector<skim::OutputPart> missing;
    std::ranges::copy_if(parts, std::back_inserter(missing),
                         [&](const skim::OutputPart& part) { return !fs::exists(folder_.path_of(part)); });
    report_.parts_found += parts.size() - missing.size();
    for (std::size_t first = 0; first < missing.size(); first += batch_) {
      const std::span<const skim::OutputPart> some =
          std::span(missing).subspan(first, std::min(batch_, missing.size() - first));
      publish(some, draft(some));
    }
  }

 private:
  [[nodiscard]] std::vector<skim::OutputPart> parts_by_file() const {
    std::vector<skim::OutputPart> parts;
    for (const skim::SkimSource& source : plan_.sources()) {
      const std::uint64_t number = source.number;
      if (!query::touches(share_, starts_, number)) continue;
      const bool is_owned = number >= share_.files.begin && number < share_.files.end;
      const std::string stem = fs::path(source.source.address).stem();
      parts.push_back(
          {fmt::format("{}{:06}-{}.root", folder_.prefix(), number, stem.size() > kMaxBytesOfStem ? "part" : stem),
           {{starts_[number], starts_[number + 1]}, {number, is_owned ? number + 1 : number}}});
    }
    return parts;
  }

  /// Writes into the scratch folder, under the parts' own names.
  std::vector<SkimReport> draft(std::span<const skim::OutputPart> parts) {
    std::vector<skim::SkimWriter::Target> targets;
    for (const skim::OutputPart& part : parts) {
      // A part for one file spans the whole file, but a shard may have only some of its events.
      const query::EventRange events{std::max(part.share.events.begin, share_.events.begin),
                                     std::min(part.share.events.end, share_.events.end)};
      targets.push_back({folder_.scratch() / part.name, {events, part.share.files}, &selection_});
    }
    skim::SkimWriter writer(executor_, plan_, std::move(targets), folder_.scratch(), true);
    for (std::size_t i = 0; i < parts.size(); ++i) chosen_.for_each(writer.adding_to(i), parts[i].share.events);
    std::vector<SkimReport> reports = writer.commit();
    report_.total.bytes_read += reports[0].bytes_read;
    return reports;
  }

  void publish(std::span<const skim::OutputPart> parts, std::span<const SkimReport> reports) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      folder_.publish(parts[i]);
      report_.total.events_from_cache += reports[i].events_from_cache;
    }
  }

  [[nodiscard]] bool is_last(const skim::OutputPart& part) const { return part.share.events.end == share_.events.end; }

  /// Returns up to `count` parts of `events` events, after the listed ones. Side trees go with a file's first entry.
  [[nodiscard]] std::vector<skim::OutputPart> next_parts(std::uint64_t events, std::size_t count) const {
    std::vector<skim::OutputPart> parts;
    query::DatasetShare last = folder_.parts().empty()
                                   ? query::DatasetShare{{0, share_.events.begin}, {0, share_.files.begin}}
                                   : folder_.parts().back().share;
    do {
      const std::optional<std::uint64_t> end = chosen_.position_after(last.events.end, events);
      const std::uint64_t end_file = end ? std::ranges::lower_bound(starts_, *end) - starts_.begin() : share_.files.end;
      last = {{last.events.end, end.value_or(share_.events.end)}, {last.files.end, end_file}};
      parts.push_back({fmt::format("{}part{:06}.root", folder_.prefix(), folder_.parts().size() + parts.size()), last});
    } while (parts.size() < count && !is_last(parts.back()));
    return parts;
  }

  void write_further(std::uint64_t max_bytes) {
    const auto events_to_fill = [&](std::uint64_t events, std::uint64_t bytes) {
      const double fitting = static_cast<double>(events) * kTargetFill * static_cast<double>(max_bytes) /
                             static_cast<double>(std::max<std::uint64_t>(bytes, 1));
      return static_cast<std::uint64_t>(std::clamp(fitting, 1.0, 0x1p62));
    };
    std::uint64_t source_bytes = 0;
    for (const skim::SkimSource& source : plan_.sources()) source_bytes += source.source.stamp.size_bytes;
    std::uint64_t events = events_to_fill(starts_.back(), source_bytes);
    std::size_t count = 1;
    int tries = 0;
    while (folder_.parts().empty() || !is_last(folder_.parts().back())) {
      const std::vector<skim::OutputPart> parts = next_parts(events, count);
      const std::vector<SkimReport> reports = draft(parts);
      std::size_t good = 0;
      for (; good < parts.size(); ++good) {
        const SkimReport& report = reports[good];
        events = events_to_fill(report.events, report.bytes_written);
        if (report.bytes_written > max_bytes && report.events <= 1) {
          fail(ErrorCode::kBadRequest, "a part with {} and its side trees takes {} bytes; split at a larger size",
               counted(report.events, "event"), report.bytes_written);
        }
        const bool is_small = static_cast<double>(report.bytes_written) < kMinFill * static_cast<double>(max_bytes);
        const bool may_grow = !is_last(parts[good]) && events > report.events && tries < kMaxTriesToGrow;
        if (report.bytes_written > max_bytes || (is_small && may_grow)) break;
        tries = 0;
      }
      tries += good < parts.size() ? 1 : 0;
      count = good == parts.size() ? batch_ : 1;
      if (good > 0) folder_.list(std::span(parts).first(good));
      publish(std::span(parts).first(good), reports);
    }
  }

  execute::Executor& executor_;
  skim::SkimPlan& plan_;
  const query::EventSet& chosen_;
  const skim::SelectionRecord& selection_;
  query::DatasetShare share_;
  skim::PartsFolder& folder_;
  std::vector<std::uint64_t> starts_;
  std::size_t batch_;
  SplitReport& report_;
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
  // Without labels there is one group, of all files.
  const std::vector<Labels> all_groups = query::Grouping(snapshot, cut, split.labels).groups();
  std::deque<skim::SkimPlan> plans;
  for (const Labels& group : all_groups) {
    const std::vector<std::uint64_t> files = query::Scope(snapshot, query::within(cut, group)).files();
    skim::require_unchanged(*executor, files, share);
    using Purpose = skim::CarriedContents::Purpose;
    plans.emplace_back(*executor, skim::skim_sources(snapshot, files), options, options.output,
                       split.labels.empty() && split.most_bytes == 0 ? Purpose::kPartForEachFile : Purpose::kSkim);
  }
  // Report invalid cuts and masks before the folder is made.
  executor->require_valid(cut);
  std::optional<skim::DuplicateFilter> filter;
  if (options.unique) filter.emplace(*executor, cut, options.best);
  skim::PartsFolder folder(options.output, snapshot,
                           version() == 0 ? state_->name : fmt::format("{}@{}", state_->name, version()),
                           digest_of_request(snapshot, cut, options, split, plans), cut.shard, options.force);
  if (!split.labels.empty() && folder.parts().empty()) {
    std::vector<skim::OutputPart> parts;
    parts.reserve(all_groups.size());
    for (const Labels& group : all_groups)
      parts.push_back({folder.prefix() + query::group_name(group, split.labels) + ".root", share});
    folder.list(parts);
  }

  SplitReport report;
  for (std::size_t i = 0; i < all_groups.size(); ++i) {
    query::EventSet chosen(snapshot, share.events);
    const query::MatchVisitor choose = [&](const query::Matches& matches) { chosen.add(matches); };
    executor->for_each_match(query::within(cut, all_groups[i]), filter ? filter->before(choose) : choose);
    // After a kill, the cut then need not read the files again.
    executor->cache().flush();
    report.total.events += chosen.size();
    skim::SelectionRecord selection;
    selection.step = skim::skim_step(executor->dataset(), query::within(cut, all_groups[i]), options);
    if (filter) selection.overcounted_files = filter->overcounted_files();
    PartWriter writer(*executor, plans[i], chosen, selection, share, folder, report);
    if (!split.labels.empty()) {
      writer.write_missing({&folder.parts().at(i), 1});
    } else {
      split.most_bytes > 0 ? writer.write_by_size(split.most_bytes) : writer.write_by_file();
    }
    plans[i].notify_changes({split.labels.empty() ? options.output : folder.path_of(folder.parts()[i])});
    if (!split.labels.empty() || split.most_bytes > 0) plans[i].notify_versions();
  }
  folder.finish();
  for (const skim::OutputPart& part : folder.parts()) {
    report.total.bytes_written += stamp_of(report.parts.emplace_back(folder.path_of(part))).size_bytes;
  }
  report.total.bytes_read += executor->bytes_read();
  if (filter) {
    report.total.duplicates_dropped = filter->dropped();
    filter->notify_dropped(run);
  }
  executor->finish();
  return report;
}

}  // namespace skimdex
