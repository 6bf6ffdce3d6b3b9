#pragma once

#include "base/file.h"
#include "tasks/task_queue.h"

namespace skimdex::ingest {

/// Matches the events of some files with the entries of each join, by a hash join in partitions that fit in memory. The
/// ids and the matches wait in the folder for temporary files, which the workers must see.
class JoinMatcher {
 public:
  /// Throws if a join holds an id twice, or the dataset has no ids.
  JoinMatcher(const std::string& dataset, const tag_index::Settings& settings, std::span<const std::string> addresses,
              tasks::WorkerPool& workers);

  /// Returns the matches of some of the files. They are valid while this object exists.
  [[nodiscard]] tasks::NewMatches matches_of(std::span<const std::string> addresses) const;

 private:
  [[nodiscard]] tasks::IdScanTask scan_task(const std::string& tree, std::span<const SourceRef> sources);
  void scan_events(std::span<const SourceRef> sources, std::size_t files_in_task);
  std::vector<tag_index::IdBatch> scan_joined(const tag_index::Join& join);
  /// Writes the matches of all scanned events to `path`.
  void match(const tag_index::Join& join, const std::string& path);

  std::string dataset_;
  const tag_index::Settings& settings_;
  tasks::WorkerPool& workers_;
  ScratchFolder folder_;
  /// It holds the ids, and goes once they are matched.
  std::optional<ScratchFolder> ids_folder_;
  std::uint32_t partitions_ = 1;
  std::uint64_t tasks_made_ = 0;
  std::uint64_t rows_ = 0;
  std::vector<tag_index::IdBatch> events_;
  std::map<std::string, tasks::ScannedFile> files_;
  std::vector<std::string> paths_;
};

}  // namespace skimdex::ingest
