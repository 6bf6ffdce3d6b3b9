#pragma once

#include "execute/plan.h"
#include "query/scope.h"
#include "query/selection.h"

namespace skimdex::execute {

/// Limits on the results of one plan, in all its groups. A server holds those of many clients at once.
inline constexpr std::uint64_t kMaxStateBytes = 1'000'000'000;
inline constexpr std::uint64_t kMaxStateBytesInServer = 40'000'000;

/// One pass that fills all sinks of a plan, in all its groups. Columns that are tags, or that the cache has, are summed
/// on threads. Those that need the files are summed by the workers that read them.
class SinkPass {
 public:
  /// Compiles what the sinks need, and throws if that is wrong. It refers to its arguments. `cache` may be null.
  SinkPass(const tag_index::Snapshot& snapshot, const Plan& plan, tasks::WorkerPool& workers, cache::Cache* cache,
           std::uint64_t max_state_bytes = kMaxStateBytes);

  /// Returns the texts of the columns and steps.
  [[nodiscard]] std::vector<std::string> texts() const;
  /// Returns the expressions of the columns and steps.
  [[nodiscard]] std::vector<const expr::Expr*> expressions() const;

  /// Adds the events of the plan that pass to the states.
  void run();
  /// Adds states that were filled elsewhere.
  void merge(const aggregate::GroupStates& more) { aggregate::merge_states(states, more, layout_.sinks); }

  aggregate::GroupStates states;
  query::SelectionNotes notes;

 private:
  struct Step {
    std::string cut;
    expr::Expr expr;
    bool follows_previous = false;
  };
  /// The events that pass the cut, and then those that pass each step.
  using Sets = std::vector<query::EventSet>;

  void run_on(query::Selection& selection);
  void count(query::Selection& selection);
  Sets collect(query::Selection& selection);
  void add_schema(std::uint32_t schema);
  void fill_slots(const Sets& sets, std::span<const std::size_t> slots, aggregate::GroupStates& own) const;
  /// Divides `count` items into ranges, has threads `fill` states of their own with each, and merges those.
  void fill_in_pieces(std::size_t count,
                      const std::function<void(std::size_t first, std::size_t end, aggregate::GroupStates&)>& fill);
  void fill_stripes(const Sets& sets, std::span<const query::StripeEvents> stripes, aggregate::GroupStates& own) const;
  void fill_from_files(const Sets& sets);

  const tag_index::Snapshot& snapshot_;
  const Plan& plan_;
  tasks::WorkerPool& workers_;
  cache::Cache* cache_;
  aggregate::SinkLayout layout_;
  std::vector<query::RowColumn> columns_;
  std::vector<Step> steps_;
  query::Grouping grouping_;
  /// The columns in each schema that has had a match.
  std::map<std::uint32_t, query::SchemaColumns> by_schema_;
};

}  // namespace skimdex::execute
