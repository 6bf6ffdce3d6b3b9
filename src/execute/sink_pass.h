#pragma once

#include "execute/plan.h"
#include "query/scope.h"
#include "query/selection.h"

namespace skimdex {

/// One pass that fills all sinks of a plan, in all its groups. Columns that are tags are summed on threads. Those that
/// need the files are summed by the workers that read them.
class SinkPass {
 public:
  /// Gives the plan's cut, kept to a window of the dataset.
  using Select = std::function<Selection(EventRange window)>;

  /// Compiles what the sinks need, and throws if that is wrong. It refers to its arguments. `cache` may be null.
  SinkPass(const Snapshot& snapshot, const Plan& plan, WorkerPool& workers, Cache* cache);

  /// For each schema, whether the tags hold all that the cut, the steps and the columns need.
  [[nodiscard]] std::vector<bool> schemas_on_tags() const;
  /// Adds the events in `events` that pass to the states.
  void run(EventRange events, const Select& select);
  /// Adds states that were filled elsewhere.
  void merge(const GroupStates& more) { merge_states(states, more, layout_.sinks); }

  GroupStates states;
  SelectionNotes notes;

 private:
  struct Step {
    std::string cut;
    Expr expr;
    bool follows_previous = false;
  };
  /// The events that pass the cut, and then those that pass each step.
  using Sets = std::vector<EventSet>;

  void count(Selection& selection);
  Sets collect(Selection& selection);
  void fill_on_threads(const Sets& sets);
  void fill_slots(const Sets& sets, std::size_t first, std::size_t end, GroupStates& own) const;
  void fill_in_workers(const Sets& sets);

  const Snapshot& snapshot_;
  const Plan& plan_;
  WorkerPool& workers_;
  Cache* cache_;
  SinkLayout layout_;
  std::vector<RowColumn> columns_;
  std::vector<Step> steps_;
  Grouping grouping_;
  /// The columns in each schema that has had a match.
  std::map<std::uint32_t, SchemaColumns> by_schema_;
};

}  // namespace skimdex
