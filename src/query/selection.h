#pragma once

#include <set>

#include "cache/cache.h"
#include "execute/farm_calls.h"
#include "query/event_set.h"
#include "query/lumi_mask.h"
#include "skimdex/cut.h"
#include "skimdex/description.h"
#include "tasks/task_queue.h"

namespace skimdex {

/// Throws if an expression of the text `source` overflowed.
void require_no_overflow(const EvaluationIssues& issues, std::string_view source);

/// One run of a cut over a snapshot: the tags first, on threads, and then the files, in workers.
class Selection {
 public:
  /// Throws if the cut is wrong. It looks only at the events in `window`.
  Selection(const Snapshot& snapshot, const Cut& cut, WorkerPool& workers, Cache* cache = nullptr,
            EventRange window = kAllEvents);
  /// A further cut on `passing`, which this selection has collected, and which must outlive the result. Only collect()
  /// and for_each() run it.
  [[nodiscard]] Selection narrowed(const EventSet& passing, const std::string& cut) const;

  std::uint64_t count();
  /// In dataset order, on this thread.
  void for_each(const MatchVisitor& visitor);
  EventSet collect();
  Explanation explain();

  /// Whether a farm's workers could run all of it, each on its own segments.
  [[nodiscard]] bool can_run_on_farm() const;
  void note(const Remarks& remarks);
  /// These four are for such a worker.
  std::uint64_t count_on_tags(const std::vector<RowRange>& extents);
  [[nodiscard]] std::vector<Passed> scan_each(const std::vector<RowRange>& stretches) const;
  void for_each_in(const std::function<bool(std::uint32_t)>& takes_segment, const MatchVisitor& visitor);
  [[nodiscard]] Remarks remarks() const;

  /// After a run: the branches that it read from files.
  [[nodiscard]] std::vector<std::string> branches_read() const {
    return did_read_ ? branches() : std::vector<std::string>();
  }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  /// After a run: the versions of the events that passed.
  [[nodiscard]] std::set<std::string> versions() const;
  /// After a run: what is probably a mistake in the cut.
  [[nodiscard]] std::optional<std::string> warning() const;

 private:
  [[nodiscard]] const ScanPlan& plan_of(const Extent& extent) const { return plans_[extent.schema]; }
  [[nodiscard]] std::vector<std::string> branches() const;
  /// The extents that may hold a match, among those whose plans read files or those whose plans do not.
  [[nodiscard]] std::vector<RowRange> open_extents(std::optional<bool> reading_files) const;
  [[nodiscard]] std::vector<std::string> terms() const;
  Mask scan(Scanner& scanner, const Extent& extent, std::uint32_t block) const;
  void note(const EvaluationIssues& issues);

  [[nodiscard]] bool suits_farm(const std::vector<RowRange>& extents) const;
  std::uint64_t count_on_farm(const std::vector<RowRange>& extents);
  void scan_tags(const std::vector<RowRange>& extents, const MatchVisitor& visitor);
  void scan_all(const std::vector<RowRange>& extents, const MatchVisitor& take);

  const Snapshot& snapshot_;
  std::string cut_;
  /// Set if a farm may scan the tags.
  std::optional<Cut> for_farm_;
  WorkerPool& workers_;
  Cache* cache_;
  const RunOptions& run_;
  Expr bound_;
  EventRange events_;
  std::unique_ptr<const AppliedMask> mask_;
  Labels labels_;
  const EventSet* within_ = nullptr;
  /// Digests of the mask, and of the cuts that this one narrows.
  std::vector<std::string> other_terms_;
  /// These two are by schema.
  std::vector<ScanPlan> plans_;
  std::vector<bool> has_matches_;
  EvaluationIssues issues_;
  bool did_read_ = false;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace skimdex
