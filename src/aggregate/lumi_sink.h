#pragma once

#include "aggregate/sink.h"

namespace skimdex {
SKIMDEX_FIELDS_OF(LumiRange, run, first, last)
}  // namespace skimdex

namespace skimdex::aggregate {

/// Lists the lumi blocks that have an event.
struct LumiSink {
  struct State {
    /// They may repeat, and have any order.
    LumiMask blocks;
    /// The size of `blocks` when its ranges were last joined.
    std::uint64_t joined_size = 0;
    SKIMDEX_FIELDS(blocks)

    void merge(const State& other);
    /// Joins the ranges once their number has doubled. In shuffled events, each block comes again and again.
    void shrink();
  };
  SKIMDEX_FIELDS()

  static SinkInputs inputs(const tag_index::Snapshot& snapshot);
  static State start() { return {}; }
  static void fill(State& state, const SinkBatch& batch);
  static LumiMask result(const State& state);
};

}  // namespace skimdex::aggregate
