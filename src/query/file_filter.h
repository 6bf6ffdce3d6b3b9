#pragma once

#include "cache/cache.h"
#include "query/matches.h"
#include "sources/source_check.h"
#include "tasks/task_queue.h"

namespace skimdex::query {

/// Returns a task that reads these entries. Chunks that the cache holds for them are attached.
tasks::ReadTask read_task_for(const tag_index::FileRecord& file, EntryRanges entries, cache::Cache* cache);

/// Evaluates the part of a cut that needs the files, in workers, and caches the outcome for each file.
class FileFilter {
 public:
  /// `terms` are the digests of the whole cut. `on_issues` may throw, and is called before `visitor` gets the matches
  /// that the issues belong to. `cache` may be null.
  FileFilter(tasks::WorkerPool& workers, cache::Cache* cache, std::vector<std::string> terms, std::uint64_t files,
             std::function<void(const expr::EvaluationIssues&)> on_issues, const MatchVisitor& visitor);

  /// Takes the events that pass on the tags, in dataset order. `cuts` is constant within a file, and may be empty.
  void add(const Matches& matches, const std::vector<expr::Expr>& cuts);
  void finish();

  [[nodiscard]] bool has_read() const { return has_read_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  void start_file(const Matches& matches, const std::vector<expr::Expr>& cuts);
  void submit();
  void take(const tag_index::FileRecord& file, const tasks::ReadReply& reply, bool paired_unevenly);
  void cache_finished_file();

  tasks::WorkerPool& workers_;
  sources::SourceCheck sources_;
  cache::Cache* cache_;
  std::vector<std::string> terms_;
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

  bool has_read_ = false;
  std::uint64_t bytes_read_ = 0;
  tasks::TaskQueue queue_;
};

}  // namespace skimdex::query
