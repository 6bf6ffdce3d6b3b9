#pragma once

#include "cache/cache.h"
#include "query/matches.h"
#include "sources/source_check.h"
#include "tasks/task_queue.h"

namespace skimdex::query {

inline std::string events_key(const tag_index::FileRecord& file) {
  return cache::cache_key(file.source, file.tree->path);
}

/// Makes ReadTasks, and attaches the events that the cache holds. Not thread-safe.
class ReadTaskMaker {
 public:
  /// `cache` may be null.
  explicit ReadTaskMaker(cache::Cache* cache) : cache_(cache) {}

  tasks::ReadTask make(const tag_index::FileRecord& file, EntryRanges entries);
  /// Returns whether what the cache has of a file still holds. Throws ErrorCode::kSourceChanged if the file has
  /// changed. A file that has been touched, and has no checksums to tell, gives false.
  bool is_as_cached(const tag_index::FileRecord& file);

 private:
  cache::Cache* cache_;
  sources::SourceCheck sources_;
  const tag_index::FileRecord* checked_file_ = nullptr;
  bool is_as_cached_ = false;
};

/// Evaluates the part of a cut that needs the files, in workers, and caches the outcome for each file.
class FileFilter {
 public:
  /// `terms` are the digests of the whole cut; without them no outcome is cached. `on_issues` may throw, and is called
  /// before `visitor` gets the matches that the issues belong to. `cache` may be null.
  FileFilter(const tag_index::Snapshot& snapshot, tasks::WorkerPool& workers, cache::Cache* cache,
             std::optional<std::vector<std::string>> terms,
             std::function<void(const expr::EvaluationIssues&)> on_issues, const MatchVisitor& visitor);

  /// Takes the events that pass on the tags, in dataset order. `cuts` is constant within a file, and may be empty.
  void add(const Matches& matches, const std::vector<expr::Expr>& cuts);
  /// Hands over all that was added, since the caller has settled the file's next events by itself.
  void skip_part_of(const tag_index::FileRecord& file);
  void finish();

  /// Returns whether the cache has the outcome of this very cut on the file.
  bool knows_outcome(const tag_index::FileRecord& file);

  [[nodiscard]] bool has_read() const { return has_read_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  void start_file(const Matches& matches, const std::vector<expr::Expr>& cuts);
  void submit();
  void take(const tag_index::FileRecord& file, const tasks::ReadReply& reply, bool paired_unevenly);
  void cache_finished_file();

  std::optional<cache::Cache::SelectionMatch> find_selection(const tag_index::FileRecord& file);
  [[nodiscard]] std::uint64_t entries_in_task(const tag_index::FileRecord& file) const;

  tasks::WorkerPool& workers_;
  cache::Cache* cache_;
  ReadTaskMaker tasks_;
  std::optional<std::vector<std::string>> terms_;
  std::uint64_t files_;
  std::function<void(const expr::EvaluationIssues&)> on_issues_;
  const MatchVisitor& visitor_;

  /// The file whose matches are coming in.
  const tag_index::FileRecord* file_ = nullptr;
  std::uint64_t file_number_ = 0;
  const std::vector<expr::Expr>* cuts_ = nullptr;
  std::optional<cache::Cache::SelectionMatch> cached_selection_;
  Buffer<std::uint32_t> rows_;
  MatchGroup group_;
  EntryRanges entries_;

  /// The file whose replies are coming in. `passed_` is dropped if it grows too large to cache.
  const tag_index::FileRecord* answered_file_ = nullptr;
  std::optional<EntryRanges> passed_;
  bool paired_unevenly_ = false;
  /// The last file of which the filter sees only a part.
  const tag_index::FileRecord* skipped_file_ = nullptr;

  bool has_read_ = false;
  std::uint64_t bytes_read_ = 0;
  tasks::TaskQueue queue_;
};

}  // namespace skimdex::query
