#pragma once

#include "aggregate/sink.h"

namespace skimdex::aggregate {

/// Counts events.
struct CountSink {
  struct State {
    std::uint64_t events = 0;
    SKIMDEX_FIELDS(events)

    void merge(const State& other) { events += other.events; }
  };
  SKIMDEX_FIELDS()

  static SinkInputs inputs(const tag_index::Snapshot& /*snapshot*/) { return {}; }
  static State start() { return {}; }
  static void fill(State& state, const SinkBatch& batch) { state.events += batch.events; }
  static std::uint64_t result(const State& state) { return state.events; }
};

}  // namespace skimdex::aggregate
