// Cut flows and overlaps. Both count, or weigh, the events that lie in two sets at once.
#pragma once

#include "aggregate/sink.h"
#include "aggregate/sums.h"

namespace skimdex::aggregate {

struct TallyState {
  std::vector<Counter> counters;
  SKIMDEX_FIELDS(counters)

  void merge(const TallyState& other) { add_counters(counters, other.counters); }
};

/// Has a counter for all events, and then one for each step.
struct CutFlowSink {
  using State = TallyState;

  std::vector<std::string> steps;
  /// Empty to count.
  std::string weight;
  SKIMDEX_FIELDS(steps, weight)

  [[nodiscard]] SinkInputs inputs(const tag_index::Snapshot& snapshot) const;
  [[nodiscard]] State start() const { return {std::vector<Counter>(steps.size() + 1)}; }
  static void fill(State& state, const SinkBatch& batch);
  [[nodiscard]] CutFlow result(const State& state) const;
};

/// Has a counter for each pair of cuts: the upper triangle of the table, row by row.
struct OverlapSink {
  using State = TallyState;

  std::vector<std::string> cuts;
  /// Empty to count.
  std::string weight;
  SKIMDEX_FIELDS(cuts, weight)

  [[nodiscard]] SinkInputs inputs(const tag_index::Snapshot& snapshot) const;
  [[nodiscard]] State start() const { return {std::vector<Counter>(cuts.size() * (cuts.size() + 1) / 2)}; }
  static void fill(State& state, const SinkBatch& batch);
  [[nodiscard]] Overlap result(const State& state) const;
};

}  // namespace skimdex::aggregate
