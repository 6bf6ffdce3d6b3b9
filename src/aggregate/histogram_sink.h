#pragma once

#include "aggregate/binning.h"
#include "aggregate/sink.h"
#include "aggregate/sums.h"

namespace skimdex::aggregate {

/// Fills a histogram. Every element of an array is an entry.
struct HistogramSink {
  struct State {
    /// The underflow, the bins, the overflow, and the values that are NaN.
    std::vector<Counter> counters;
    /// The sums of wx and wx² within the bins.
    CompensatedSum first_moment;
    CompensatedSum second_moment;
    SKIMDEX_FIELDS(counters, first_moment, second_moment)

    void merge(const State& other);
  };

  std::string expression;
  /// Empty to count.
  std::string weight;
  Binning binning;
  /// Only a ROOT file needs the moments.
  bool keeps_moments = false;
  SKIMDEX_FIELDS(expression, weight, binning, keeps_moments)

  [[nodiscard]] SinkInputs inputs(const tag_index::Snapshot& snapshot) const;
  [[nodiscard]] State start() const { return {std::vector<Counter>(binning.edges().size() + 2)}; }
  void fill(State& state, const SinkBatch& batch) const;
  [[nodiscard]] Histogram result(const State& state) const;
  [[nodiscard]] bool is_weighted() const;
};

/// Compiles a histogram's expression and, unless it is blank, its weight. Throws if they do not fit together.
std::vector<query::RowColumn> histogram_columns(const tag_index::Snapshot& snapshot, const std::string& expression,
                                                const std::string& weight);

}  // namespace skimdex::aggregate
