#pragma once

#include "query/stripe_reader.h"
#include "tag_index/plan.h"

namespace skimdex::query {

/// Evaluates the part of a cut that the tags do not answer, on cached columns and on threads.
class StripeFilter {
 public:
  /// `plans` has one for each schema, and must outlive this object. `cache` may be null.
  StripeFilter(const tag_index::Snapshot& snapshot, tasks::WorkerPool& workers, cache::Cache* cache,
               std::span<const tag_index::ScanPlan> plans);
  StripeFilter(const StripeFilter&) = delete;
  StripeFilter& operator=(const StripeFilter&) = delete;
  ~StripeFilter() = default;

  /// Leaves only the events that pass in the stripes that it gives their columns. The others lose only events that
  /// fail, and are for the caller to read. See StripeReader::provide() for `is_answered`.
  expr::EvaluationIssues filter(std::span<StripeEvents> wave,
                                const std::function<bool(const tag_index::FileRecord&)>& is_answered);

  StripeReader& reader() { return reader_; }

 private:
  /// Gives the plan of a schema, or null if it has none.
  using PlanOf = std::function<const tag_index::ScanPlan*(std::uint32_t schema)>;

  /// Runs each term whose columns are cached, so that fewer events need those of the others.
  void narrow(std::span<StripeEvents> stripes, expr::EvaluationIssues& issues);
  /// Runs the plans' terms on files in the stripes that have their columns.
  void scan(std::span<StripeEvents> stripes, const PlanOf& plan_of, expr::EvaluationIssues& issues) const;

  const tag_index::Snapshot& snapshot_;
  tasks::WorkerPool& workers_;
  cache::Cache* cache_;
  std::span<const tag_index::ScanPlan> plans_;
  StripeReader reader_;
};

/// Returns what the plan reads from the files.
std::vector<tag_index::Input> inputs_on_files(const tag_index::ScanPlan& plan);

}  // namespace skimdex::query
