#pragma once

#include <set>

#include "cache/cache.h"
#include "query/event_set.h"
#include "query/lumi_mask.h"
#include "query/stripe_events.h"
#include "skimdex/cut.h"
#include "skimdex/description.h"
#include "tasks/task_queue.h"

namespace skimdex::query {

/// Throws if an expression of the text `source` overflowed.
void require_no_overflow(const expr::EvaluationIssues& issues, std::string_view source);

/// What running cuts has revealed besides their results. It is reported to the user at the end.
struct SelectionNotes {
  std::set<std::string> warnings;
  std::set<std::uint32_t> schemas_with_matches;
  std::set<std::string> branches_read;
  /// Compressed bytes that were read from the files.
  std::uint64_t bytes_read = 0;
  SKIMDEX_FIELDS(warnings, schemas_with_matches, branches_read, bytes_read)

  void add(SelectionNotes more);
};

/// One run of a cut over a snapshot: the tags first, on threads. Then come the other columns: on threads where the
/// cache has them, and else in workers.
class Selection {
 public:
  /// Looks only at the events in `window`. Throws if the cut is wrong.
  Selection(const tag_index::Snapshot& snapshot, const Cut& cut, tasks::WorkerPool& workers,
            cache::Cache* cache = nullptr, EventRange window = kAllEvents);
  /// Returns a further cut on `passing`, which this selection has collected and which must outlive the result. Only
  /// collect() and for_each() may run it.
  [[nodiscard]] Selection narrowed(const EventSet& passing, const std::string& cut) const;
  /// Returns how many events it looks at, whether or not they may pass.
  [[nodiscard]] std::uint64_t window_size() const { return events_.end - std::min(events_.begin, events_.end); }
  /// Visits the extents whose ids and labels let some event pass, with the positions that it looks at there.
  void for_each_candidate(const std::function<void(const tag_index::Extent&, EventRange)>& visitor) const;

  /// Whether the cut passes all or none of the events of each schema, as one on labels does. A count then reads only
  /// the manifest's sums.
  [[nodiscard]] bool is_counted_by_manifest() const;

  std::uint64_t count();
  std::vector<std::uint64_t> count_by_schema();
  /// Calls `visitor` in dataset order, on this thread.
  void for_each(const MatchVisitor& visitor);
  EventSet collect();
  Explanation explain();
  /// Returns what the run has revealed. Call it after the run.
  [[nodiscard]] SelectionNotes notes() const;

 private:
  struct ScanResult;
  using MaskVisitor = std::function<void(const tag_index::Extent&, std::uint32_t block, tag_index::Mask)>;
  using StripeVisitor = std::function<void(const StripeEvents&)>;

  [[nodiscard]] const tag_index::ScanPlan& plan_of(const tag_index::Extent& extent) const {
    return plans_[extent.schema];
  }
  [[nodiscard]] bool may_pass(std::uint32_t schema, std::span<const tag_index::IdColumn> ids) const;
  /// Returns the rows that may match. `reading_files` keeps only those where the cut does, or does not, read files.
  [[nodiscard]] std::vector<tag_index::RowRange> candidate_ranges(
      std::optional<bool> reading_files = std::nullopt) const;
  /// Runs the terms on tags over each range.
  [[nodiscard]] std::vector<ScanResult> scan_each(const std::vector<tag_index::RowRange>& ranges) const;
  [[nodiscard]] std::vector<std::string> branches_to_read() const;
  [[nodiscard]] std::vector<std::string> all_term_digests() const;
  tag_index::Mask scan(tag_index::Scanner& scanner, const tag_index::Extent& extent, std::uint32_t block) const;
  void note(const expr::EvaluationIssues& issues);
  /// These two return a count for each schema.
  std::vector<std::uint64_t> count_by_manifest();
  std::vector<std::uint64_t> count_on_tags(const std::vector<tag_index::RowRange>& ranges);
  /// These two run the terms on tags, and give what passes in dataset order.
  void scan_masks(const std::vector<tag_index::RowRange>& ranges, const MaskVisitor& visitor);
  void scan_tags(const std::vector<tag_index::RowRange>& ranges, const MatchVisitor& visitor);
  /// Runs the whole cut, and gives each event that passes to one of the visitors, in dataset order. The first wave has
  /// `first_stripes`.
  void run_on_files(const std::vector<tag_index::RowRange>& ranges, const StripeVisitor& take_stripe,
                    const MatchVisitor& take_matches, std::size_t first_stripes = StripeWaves::kMaxStripes);

  const tag_index::Snapshot& snapshot_;
  std::string cut_;
  tasks::WorkerPool& workers_;
  cache::Cache* cache_;
  /// Whether the cache may keep which events of a file pass.
  bool is_remembered_ = true;
  const RunOptions& run_;
  expr::Expr bound_;
  EventRange events_;
  std::unique_ptr<const AppliedMask> mask_;
  Labels labels_;
  const EventSet* within_ = nullptr;
  /// The digests of the mask, and of the cuts that this one narrows.
  std::vector<std::string> other_terms_;
  /// These two have an element for each schema.
  std::vector<tag_index::ScanPlan> plans_;
  std::vector<bool> has_matches_;
  expr::EvaluationIssues issues_;
  bool has_read_files_ = false;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace skimdex::query
