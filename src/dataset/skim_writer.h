#pragma once

#include <memory>

#include "base/source.h"
#include "skimdex/skim.h"
#include "tasks/task_queue.h"

namespace skimdex {

/// A file of the dataset, as a skim needs to know it.
struct SkimSource {
  SourceRef source;
  /// Absent in a file that has no event tree.
  std::optional<TreeInfo> tree;
  /// Copied whole. Empty for a pick.
  std::vector<TreeInfo> side_trees;
  /// The paths of the file's trees and objects that are not copied, for a notice.
  std::vector<std::string> left_out;
};

/// Writes chosen events to one ROOT file, which appears whole at commit() or not at all.
class SkimWriter {
 public:
  /// The output gets the branches, and the side trees, of all `sources`, whether or not events of theirs are added.
  /// Throws at once if the output exists and may not be replaced, or is one of the sources.
  SkimWriter(WorkerPool& workers, std::vector<SkimSource> sources, SkimOptions options);
  ~SkimWriter();

  /// Calls come in dataset order, any number of them for each source.
  void add(std::size_t source, const EntryRanges& entries);
  SkimReport commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace skimdex
