#pragma once

#include "execute/fingerprints.h"

namespace skimdex::skim {

/// Implements --unique: keeps only the first event of each id, and records what it drops. If the ids were guessed, an
/// event is a duplicate only if it equals the earlier one in every column.
class DuplicateFilter {
 public:
  /// Compares the ids of `events`. A cut's shard is ignored, since a duplicate may lie in another shard.
  /// With the expression `best`, the event with its least value is kept, whatever the other columns hold.
  DuplicateFilter(execute::Executor& executor, execute::EventChoice events, const std::string& best);

  /// Returns a visitor that drops duplicates and passes the rest to `next`. It refers to this object.
  [[nodiscard]] query::MatchVisitor before(query::MatchVisitor next) const {
    return duplicates_.without_members(std::move(next));
  }
  /// Returns the positions of the duplicates among `events`.
  [[nodiscard]] EntryRanges dropped_in(query::EventRange events) const;
  /// Returns the numbers of the files whose sums of weights count events that are dropped. An event that two skims took
  /// from one original file is counted once anyway, and so does not make a file overcounted.
  [[nodiscard]] const std::set<std::uint64_t>& overcounted_files() const { return overcounted_files_; }
  /// Tells the user of the duplicates among `events`, and returns their number.
  [[nodiscard]] std::uint64_t report_dropped(query::EventRange events, const RunOptions& run) const;

 private:
  /// Each pair holds the file of a dropped event and the file of one that is kept in its place.
  using FilePairs = std::set<std::pair<std::uint64_t, std::uint64_t>>;

  void find_duplicates(query::IdGroups& groups, const RunOptions& run);
  /// Drops all but the best of the `suspects` that share an id.
  void find_worse(execute::Executor& executor, const query::EventSet& suspects, const std::string& best);
  void note_overcounted(const FilePairs& pairs);
  [[nodiscard]] std::vector<std::string> examples_in(query::EventRange events) const;

  query::EventSet duplicates_;
  std::set<std::uint64_t> overcounted_files_;
  /// The number of events that are kept because they differ from the earlier event with their guessed id.
  std::uint64_t kept_repeats_ = 0;
  bool keeps_best_;
};

}  // namespace skimdex::skim
