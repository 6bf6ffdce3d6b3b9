#pragma once

#include "aggregate/sink.h"
#include "skimdex/tally.h"

namespace skimdex::aggregate {

/// Finds the least and the greatest finite value of an expression.
struct RangeSink {
  struct State {
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    SKIMDEX_FIELDS(least, greatest)

    void merge(const State& other) { *this = {std::min(least, other.least), std::max(greatest, other.greatest)}; }
  };

  std::string expression;
  SKIMDEX_FIELDS(expression)

  [[nodiscard]] SinkInputs inputs(const tag_index::Snapshot& snapshot) const {
    return {{query::number_column(snapshot, expression)}};
  }
  static State start() { return {}; }

  static void fill(State& state, const SinkBatch& batch) {
    const expr::Reals& values = expr::to_reals(batch.values[0]);
    // The compiler keeps a local copy in registers.
    State found = state;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (batch.values[0].state(i) == expr::kPresent && std::isfinite(values[i])) found.merge({values[i], values[i]});
    }
    state = found;
  }

  static std::optional<ValueRange> result(const State& state) {
    if (state.least > state.greatest) return std::nullopt;
    return ValueRange{state.least, state.greatest};
  }
};

}  // namespace skimdex::aggregate
