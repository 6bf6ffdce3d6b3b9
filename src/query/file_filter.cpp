#include "query/file_filter.h"

#include "base/checksum.h"
#include "base/ranges.h"
#include "base/report.h"
#include "net/address.h"
#include "tag_index/plan.h"

namespace skimdex::query {
namespace {

/// With few files, each is divided among the workers, but not into parts of fewer bytes than this.
constexpr double kMinSourceBytesInTask = 4e6;
constexpr std::uint64_t kTasksForEachWorker = 2;
constexpr std::uint64_t kMaxCachedBytesInTask = 16 << 20;
constexpr std::size_t kMaxRangesCached = 1 << 20;
/// Raise it when a cut could pass other events than before.
constexpr int kEvaluatorVersion = 1;

/// Returns the cache key of a file's selections. It covers all that a cut can test, such as labels and friends.
std::string selection_key(const tag_index::FileRecord& file) {
  return digest(fmt::format("{} {} {}", kEvaluatorVersion, events_key(file), file.source.address) +
                encode(file.labels()) + encode(file.additions));
}

}  // namespace

tasks::ReadTask ReadTaskMaker::make(const tag_index::FileRecord& file, EntryRanges entries) {
  tasks::ReadTask task{file.source, file.tree->path, file.additions, std::move(entries)};
  const auto attach = [&](const std::string& chunk, EntryRanges held) {
    task.cached.push_back({chunk, std::move(held)});
  };
  if (cache_ != nullptr)
    cache_->find(events_key(file), task.entries, cache::BranchNumbers(), attach, kMaxCachedBytesInTask);
  // The worker checks the stamp, which is all that a file on a server has.
  if (!task.cached.empty() && !net::is_remote(file.source.address) && !is_as_cached(file)) task.cached.clear();
  return task;
}

bool ReadTaskMaker::is_as_cached(const tag_index::FileRecord& file) {
  if (checked_file_ == &file) return is_as_cached_;
  sources_.require_unchanged(file);
  checked_file_ = &file;
  return is_as_cached_ = !file.source.checksums.object.empty() || file.source.inode_mark == 0 ||
                         sources::state_of(file.source) == sources::SourceState::kUnchanged;
}

FileFilter::FileFilter(const tag_index::Snapshot& snapshot, tasks::WorkerPool& workers, cache::Cache* cache,
                       std::optional<std::vector<std::string>> terms,
                       std::function<void(const expr::EvaluationIssues&)> on_issues, const MatchVisitor& visitor)
    : workers_(workers),
      cache_(cache),
      tasks_(cache),
      terms_(cache == nullptr ? std::nullopt : std::move(terms)),
      files_(snapshot.manifest().file_numbers),
      on_issues_(std::move(on_issues)),
      visitor_(visitor),
      queue_(workers) {}

std::optional<cache::Cache::SelectionMatch> FileFilter::find_selection(const tag_index::FileRecord& file) {
  return terms_ ? cache_->find_selection(selection_key(file), *terms_) : std::nullopt;
}

bool FileFilter::knows_outcome(const tag_index::FileRecord& file) {
  const std::optional<cache::Cache::SelectionMatch> match = find_selection(file);
  return match && match->is_exact;
}

std::uint64_t FileFilter::entries_in_task(const tag_index::FileRecord& file) const {
  const auto tasks_by_size =
      static_cast<std::uint64_t>(static_cast<double>(file.source.stamp.size_bytes) / kMinSourceBytesInTask);
  const std::uint64_t tasks = std::min(kTasksForEachWorker * workers_.capacity() / files_, tasks_by_size);
  return file.entries() / std::max<std::uint64_t>(tasks, 1);
}

void FileFilter::start_file(const Matches& matches, const std::vector<expr::Expr>& cuts) {
  submit();
  file_ = matches.file;
  file_number_ = matches.file_number;
  cuts_ = &cuts;
  cached_selection_ = cuts.empty() ? std::nullopt : find_selection(*file_);
  if (cached_selection_ && !tasks_.is_as_cached(*file_)) cached_selection_.reset();
  if (cached_selection_ && cached_selection_->paired_unevenly) on_issues_({.uneven_pairing = cuts[0].place});
}

void FileFilter::add(const Matches& matches, const std::vector<expr::Expr>& cuts) {
  if (matches.file != file_) start_file(matches, cuts);
  Matches open = matches;
  if (cached_selection_) {
    rows_.clear();
    const EntryRanges& within = cached_selection_->entries;
    const auto row_of = [&](std::uint64_t entry) { return static_cast<std::int64_t>(entry) - matches.entry_offset; };
    auto row = matches.rows.begin();
    for (auto range = std::ranges::upper_bound(within, static_cast<std::uint64_t>(*row + matches.entry_offset), {},
                                               &EntryRange::end);
         range != within.end() && row != matches.rows.end(); ++range) {
      row = std::lower_bound(row, matches.rows.end(), row_of(range->begin));
      for (; row != matches.rows.end() && *row < row_of(range->end); ++row) rows_.push_back(*row);
    }
    if (rows_.empty()) return;
    open.rows = rows_;
  }
  if (cuts.empty() || (cached_selection_ && cached_selection_->is_exact)) {
    queue_.finish();
    return visitor_(open);
  }
  constexpr std::uint64_t kSpan = tasks::ReadTask::kMaxEntriesForCuts;
  if (!group_.takes(open) || group_.size() >= entries_in_task(*file_) ||
      (!entries_.empty() && entries_[0].begin / kSpan != (open.rows[0] + open.entry_offset) / kSpan))
    submit();
  group_.add(open, entries_);
}

void FileFilter::skip_part_of(const tag_index::FileRecord& file) {
  submit();
  queue_.finish();
  skipped_file_ = &file;
  if (answered_file_ == &file) passed_.reset();
}

void FileFilter::submit() {
  if (group_.size() == 0) return;
  has_read_ = true;
  tasks::ReadTask task = tasks_.make(*file_, std::exchange(entries_, {}));
  task.cuts = *cuts_;
  const auto on_reply = [this, asked = std::exchange(group_, {}), number = file_number_,
                         uneven = cached_selection_ && cached_selection_->paired_unevenly](tasks::Reply&& reply) {
    const auto& read = std::get<tasks::ReadReply>(reply);
    on_issues_(read.issues);
    take(*asked.first().file, read, uneven);
    report_progress(workers_.run_options(), "reading", number, files_);
    visit_entries(asked.first(), read.entries, visitor_);
  };
  queue_.submit(task, file_->source.address, on_reply);
}

void FileFilter::take(const tag_index::FileRecord& file, const tasks::ReadReply& reply, bool paired_unevenly) {
  bytes_read_ += reply.bytes_read;
  if (&file != answered_file_) {
    cache_finished_file();
    answered_file_ = &file;
    passed_ = &file == skipped_file_ ? std::nullopt : std::optional(EntryRanges());
    paired_unevenly_ = paired_unevenly;
  }
  paired_unevenly_ |= reply.issues.uneven_pairing.has_value();
  if (passed_ && passed_->size() + reply.entries.size() > kMaxRangesCached) passed_.reset();
  if (!passed_) return;
  for (const EntryRange& range : reply.entries) add_range(*passed_, range);
}

void FileFilter::cache_finished_file() {
  if (passed_ && terms_)
    cache_->store_selection(selection_key(*answered_file_), {*terms_, encode_ranges(*passed_), paired_unevenly_});
}

void FileFilter::finish() {
  submit();
  queue_.finish();
  cache_finished_file();
  report_progress(workers_.run_options(), "reading", files_, files_);
}

}  // namespace skimdex::query
