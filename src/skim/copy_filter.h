#pragma once

#include "execute/fingerprints.h"

namespace skimdex::skim {

/// For --unique: keeps only the first event of each id, and remembers what it drops. Where the ids were guessed, an
/// event is a copy only if it equals the earlier one in every column.
class CopyFilter {
 public:
  /// Compares the ids of `events`. A cut counts in all its shards, since a copy may lie in another.
  CopyFilter(execute::Executor& executor, execute::EventChoice events);

  /// The result refers to this object.
  query::MatchVisitor before(query::MatchVisitor next);
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }
  /// The numbers of the files that lose events which their sums of weights count. An event that two skims took from one
  /// original is counted once anyway, and so is no such loss.
  [[nodiscard]] const std::set<std::uint64_t>& overcounted_files() const { return overcounted_files_; }
  void notify_dropped(const RunOptions& run) const;

 private:
  void find_copies(query::IdGroups& groups, const RunOptions& run);
  void note_dropped(const query::Matches& matches, std::uint32_t row);

  query::EventSet copies_;
  std::set<std::uint64_t> overcounted_files_;
  /// Events whose guessed id came before, and that differ all the same.
  std::uint64_t spared_ = 0;
  std::uint64_t dropped_ = 0;
  std::vector<std::string> examples_;
};

}  // namespace skimdex::skim
